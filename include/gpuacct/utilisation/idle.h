#pragma once

#include <vector>

#include "gpuacct/utilisation/activity.h"

namespace gpuacct {

/// A workload whose every GPU has been read as idle from some time until now.
struct Idle {
  WorkloadUse workload;  ///< Measured over `when`.
  Interval when;         ///< It ends with the last reading.
};

/// The period whose readings are fetched first, to find what has been idle for `at_least`.
Interval idle_lookback(Instant now, Seconds at_least);

/// True if a workload has been idle all through `how.period`, so that only earlier readings can say since when.
bool needs_earlier_readings(const Cluster& cluster, const Measuring& how, Filter filter);

/// Unread time is not idle: a gap of over 15 minutes ends the stretch, and 95% of it must have been read.
/// Readings that end over two hours before `now` say nothing of the present, and get a note of the level `stale`.
std::vector<Idle> find_idle(const Cluster& cluster, Seconds at_least, Measuring how, const Terms& terms, Filter& filter,
                            Notes& notes, Notes::Level stale = Notes::Level::incomplete);

}  // namespace gpuacct
