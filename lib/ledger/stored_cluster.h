#pragma once

#include <map>
#include <string>
#include <vector>

#include "gpuacct/ledger/history.h"

namespace gpuacct {

/// A cluster under its present name, with the rows of `clusters` that it has had and the time that they cover.
struct StoredCluster {
  Symbol name;
  Platform platform = Platform::kubernetes;
  std::vector<std::int64_t> ids;

  /// By rank, the time in which that rank counts: what it covers and no lower rank does.
  std::map<std::int64_t, IntervalSet> counted;
  std::vector<std::pair<Interval, std::string>> doubts;
  std::vector<Instant> snapshots;  ///< In order.

  /// The time that ranks from `first` until `last` cover.
  [[nodiscard]] IntervalSet covered(std::int64_t first, std::int64_t last) const;
};

/// Sorted by name.
std::vector<StoredCluster> stored_clusters(Ledger& ledger, const Terms& terms);

/// Adds the cluster's node_history, and its nodes as they were last seen in `period`.
void load_nodes(Ledger& ledger, const StoredCluster& stored, Interval period, Cluster& cluster);

}  // namespace gpuacct
