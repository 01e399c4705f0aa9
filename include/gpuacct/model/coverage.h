#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gpuacct/base/interval.h"
#include "gpuacct/base/symbol.h"
#include "gpuacct/model/platform.h"

namespace gpuacct {

/// The time that one cluster's history covers, divided by how reliable it is. `sure`, `doubtful` and `by_snapshots` do
/// not overlap.
struct Coverage {
  Symbol cluster;
  Platform platform = Platform::kubernetes;
  IntervalSet sure;
  IntervalSet doubtful;
  IntervalSet by_snapshots;  ///< Between two snapshots that are less than the gap_tolerance apart.

  IntervalSet sampled;
  std::vector<Instant> snapshots;  ///< In order.
  /// The parts of `doubtful`, each with its reason.
  std::vector<std::pair<IntervalSet, std::string>> doubts;

  [[nodiscard]] IntervalSet all() const {
    IntervalSet time = sure;
    time.add(doubtful);
    time.add(by_snapshots);
    return time;
  }
};

/// What one run of `collect` stored of one cluster.
struct Collected {
  Symbol cluster;
  Platform platform = Platform::kubernetes;
  IntervalSet covered;  ///< Empty for a snapshot.
  std::int64_t records = 0;
  std::int64_t batches = 0;  ///< How many batches were added.
};

/// One of a ledger's batches.
struct BatchSummary {
  struct Retraction {
    Instant at;
    std::string user;
    std::string reason;
  };

  std::int64_t id = 0;
  Instant collected;
  Instant observed;
  Symbol cluster;
  Platform platform = Platform::kubernetes;
  std::string origin;
  IntervalSet covered;
  std::int64_t records = 0;
  std::string doubt;
  std::optional<Retraction> retraction;
};

}  // namespace gpuacct
