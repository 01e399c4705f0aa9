#pragma once

#include <set>
#include <string>
#include <utility>

#include "scene.h"

namespace gpuacct::kubernetes {

/// The other objects of a snapshot that are needed to describe its workloads.
struct Workloads {
  const Newest<QuotaObject>& quotas;
  /// The workbenches that have a pod, with or without GPUs, by namespace and name.
  const std::set<std::pair<Symbol, std::string>>& running;
  const std::set<Symbol>& pod_namespaces;
};

/// Gives the cluster's holdings their owners, times and draws on quota, and adds what waits and the workbenches.
void describe_workloads(const Scene& scene, const Workloads& workloads, Instant now);

}  // namespace gpuacct::kubernetes
