#pragma once

#include <set>
#include <string>
#include <utility>

#include "gpuacct/model/cluster.h"
#include "objects.h"
#include "owners.h"

namespace gpuacct::kubernetes {

/// What a snapshot has on a cluster's work.
struct Workloads {
  const Newest<PodObject>& pods;
  const Newest<QuotaObject>& quotas;
  const Owners& owners;
  /// The workbenches that have a pod, with or without GPUs, by namespace and name.
  const std::set<std::pair<Symbol, std::string>>& running;
  const std::set<Symbol>& pod_namespaces;
};

/// Gives the cluster's holdings their owners, times and draws on quota, and adds what waits and the workbenches.
void describe_workloads(const Workloads& workloads, Instant now, Cluster& cluster);

}  // namespace gpuacct::kubernetes
