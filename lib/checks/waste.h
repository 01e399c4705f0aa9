#pragma once

#include <span>
#include <vector>

#include "gpuacct/checks/checks.h"

/// The findings on GPUs that are held but not used.
namespace gpuacct {

/// The `leftover` and `vm-stopped` findings, one of each for an owner.
std::vector<ClusterFinding> find_leftovers(std::span<const Cluster> clusters, const Terms& terms,
                                           const CheckOptions& options, Filter& filter, Notes& notes);

/// The `idle` findings, one for each pod or job.
std::vector<ClusterFinding> find_idlers(std::span<const Cluster> clusters, const Terms& terms,
                                        const CheckOptions& options, Filter& filter, Notes& notes);

}  // namespace gpuacct
