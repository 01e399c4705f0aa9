#pragma once

#include <vector>

#include "gpuacct/billing/projects.h"
#include "gpuacct/model/cluster.h"

namespace gpuacct {

/// Matches ColdFront's allocations, those given here and those read with the clusters, to their clusters. A project
/// known only by its id gets its name, `projects` learns who pays, and the cluster gets the limits and findings.
///
/// An allocation is for the cluster that has its resource's name, else for those of its platform that have its project,
/// else for the only cluster of its platform. With `keep_strays`, an allocation that matches none gets a cluster of its
/// own for its limit. If a project is left with conflicting allocations on several resources, or only with allocations
/// on another resource than its cluster's, none counts, and the cluster's notes say so.
void apply_allocations(std::vector<Cluster>& clusters, std::vector<Allocation> allocations, bool keep_strays,
                       ProjectTable& projects);

}  // namespace gpuacct
