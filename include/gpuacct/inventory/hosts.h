#pragma once

#include <span>
#include <string>
#include <vector>

#include "gpuacct/base/time.h"
#include "gpuacct/model/cluster.h"
#include "gpuacct/products/filter.h"
#include "gpuacct/products/host_table.h"

namespace gpuacct {

/// The entries that the filter keeps, in the table's own order.
std::vector<HostEntry> list_hosts(const HostTable& table, Filter& filter);

/// Whether one entry of the table applies to one host, and why.
struct HostMatch {
  std::string host;
  const HostEntry* entry = nullptr;  ///< Null if no pattern fits the host.
  bool applies = false;
  std::string reason;
};

/// Every entry whose pattern fits each host, and whether it applies at that instant. With no cluster, an entry for
/// any cluster applies. The result points into `table`.
std::vector<HostMatch> match_hosts(const HostTable& table, const std::vector<std::string>& hosts, Symbol cluster,
                                   Instant at);
bool all_matched(const std::vector<HostMatch>& matches);

/// Entries for the nodes that report their product. Nodes with the same GPUs share one entry, whose hostlist has no
/// other host. An entry names its cluster only if another cluster has a host of the same name.
std::vector<HostEntry> learn_hosts(std::span<const Cluster> clusters, Instant now, Filter& filter, Notes& notes);

}  // namespace gpuacct
