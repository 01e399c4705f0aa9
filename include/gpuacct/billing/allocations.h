#pragma once

#include <vector>

#include "gpuacct/billing/projects.h"
#include "gpuacct/model/cluster.h"

namespace gpuacct {

/// Joins allocations, those given here and those that the clusters carry, to the clusters that they are for. A project
/// known only by its id gets its name, `projects` learns who pays, and a cluster gets the limits and the findings.
///
/// An allocation is for the cluster that has its resource's name, else for those of its platform that show its project,
/// else for the only one of its platform. With `keep_strays`, the limit of any other gets a cluster of its own.
/// Where that leaves a project with allocations of several resources that differ, or only with those of resources other
/// than its cluster's own, none counts and the cluster's notes say so.
void apply_allocations(std::vector<Cluster>& clusters, std::vector<Allocation> allocations, bool keep_strays,
                       ProjectTable& projects);

}  // namespace gpuacct
