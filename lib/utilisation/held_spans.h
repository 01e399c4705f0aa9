#pragma once

#include <vector>

#include "gpuacct/utilisation/activity.h"
#include "reading_index.h"

namespace gpuacct {

/// The workloads that held GPUs, with their held spans and the time held, and as yet without their readings.
std::vector<WorkloadUse> find_held_spans(const Cluster& cluster, const ReadingIndex& index, const Measuring& how,
                                         const Terms& terms, Filter& filter, Notes& notes);

}  // namespace gpuacct
