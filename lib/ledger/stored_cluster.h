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
  /// Doubtful time of which the sound data lacks a part, as a reply for CPUs lacks the GPUs. Both count there.
  IntervalSet half_replaced;
  std::vector<Instant> snapshots;  ///< In order.

  /// The time that ranks from `first` until `last` cover.
  [[nodiscard]] IntervalSet covered(std::int64_t first, std::int64_t last) const;
  [[nodiscard]] IntervalSet sure() const;
  [[nodiscard]] IntervalSet doubtful() const;
};

/// The cluster's rows in `clusters`, under its present name and its former ones.
std::vector<std::int64_t> ids_of(Ledger& ledger, const Terms& terms, Symbol name, Platform platform);

/// Sorted by name.
std::vector<StoredCluster> stored_clusters(Ledger& ledger, const Terms& terms);

/// A run that was last seen running, though sound history of the time after that does not list it. Its end is unknown,
/// and may be far earlier: Slurm ends a job that it has lost at its start.
struct StaleRun {
  std::string workload;
  Interval when;
};
std::vector<StaleRun> stale_runs(Ledger& ledger, const StoredCluster& stored, const Terms& terms);

/// Adds the cluster's usage in `period`, united, with its labels. A project that has an id goes by that.
void load_usage(Ledger& ledger, const StoredCluster& stored, Interval period, Cluster& cluster);

/// Adds the cluster's node_history, and its nodes as they were last seen in `period`.
void load_nodes(Ledger& ledger, const StoredCluster& stored, Interval period, Cluster& cluster);

}  // namespace gpuacct
