#pragma once

#include <span>
#include <vector>

#include <set>
#include "gpuacct/base/time.h"
#include "gpuacct/inventory/inventory.h"
#include "gpuacct/quotas/need.h"

/// Whether a job could start now on one node.
namespace gpuacct {

struct Placing {
  std::vector<Stock> stocks;  ///< The need's cards on the nodes where it fits.
  /// The nodes and products among those that have too few free alone, so the job would get several products.
  std::set<std::pair<const Node*, Symbol>> mixed;
  /// True if it certainly fits nowhere. The notes then say what comes nearest, and when time limits make room.
  bool is_refused = false;

  [[nodiscard]] bool is_mixed(const Stock& stock) const { return mixed.contains({stock.node, name_of(stock.product)}); }
};

/// The notes turn incomplete if a node might do, and the input does not say what is free on it.
Placing place(const Need& need, const std::vector<Stock>& stocks, const TimeZone& zone, Notes& notes);

/// Warns for each cluster with nodes in the input, if none of those could take the job now.
void warn_if_no_node(const Need& need, std::span<const Cluster> clusters, const HostTable& hosts, Instant now,
                     Notes& notes);

}  // namespace gpuacct
