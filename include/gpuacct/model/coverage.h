#pragma once

#include <cstdint>

#include "gpuacct/base/interval.h"
#include "gpuacct/base/symbol.h"
#include "gpuacct/model/platform.h"

namespace gpuacct {

/// The time that one cluster's history covers, by how good it is. No instant is in two of the three.
struct Coverage {
  Symbol cluster;
  Platform platform = Platform::kubernetes;
  IntervalSet sure;
  IntervalSet doubtful;
  IntervalSet by_snapshots;  ///< Between two snapshots that are less than the gap_tolerance apart.
};

/// What one run of `collect` stored of one cluster.
struct Collected {
  Symbol cluster;
  Platform platform = Platform::kubernetes;
  IntervalSet covered;  ///< Empty for a snapshot.
  std::int64_t records = 0;
};

}  // namespace gpuacct
