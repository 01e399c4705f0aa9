#pragma once

#include "gpuacct/base/notes.h"
#include "gpuacct/billing/terms.h"
#include "gpuacct/model/cluster.h"

namespace gpuacct {

/// Names the time in `period` for which the cluster has no history. A gap makes the result incomplete unless it is
/// in an outage, accepted with a reason, outside the cluster's life, or one of a few short ones.
void report_gaps(const Cluster& cluster, Interval period, const Terms& terms, Notes& notes);

/// Names what the cluster's history leaves open in `period`, and the entries that a project's new name has lost.
void report_doubts(const Cluster& cluster, Interval period, const Terms& terms, Notes& notes);

/// It makes the result incomplete, unless all of its time is in accepted_gaps.
void report_doubt(Symbol cluster, const Doubt& doubt, const Terms& terms, Notes& notes);

Doubt repeated_hour_doubt(Symbol cluster, const std::string& jobs, const IntervalSet& time);

}  // namespace gpuacct
