#pragma once

#include <vector>

#include "gpuacct/analysis/activity.h"
#include "reading_index.h"

namespace gpuacct {

/// The workloads that held GPUs, with their tenures and the time held, and as yet without their readings.
std::vector<WorkloadUse> find_tenures(const Cluster& cluster, const ReadingIndex& index, const Measuring& how,
                                      const Terms& terms, Filter& filter, Notes& notes);

}  // namespace gpuacct
