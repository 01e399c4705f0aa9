#pragma once

#include "gpuacct/base/notes.h"
#include "gpuacct/billing/terms.h"
#include "gpuacct/model/cluster.h"

namespace gpuacct {

/// Names the time in `period` for which the cluster has no history. A gap makes the result incomplete unless it is
/// in an outage, accepted with a reason, outside the cluster's life, or one of a few short ones.
void report_gaps(const Cluster& cluster, Interval period, const Terms& terms, Notes& notes);

}  // namespace gpuacct
