#pragma once

#include "gpuacct/model/cluster.h"

/// Two schedulers over one set of cards, such as Slurm on Kubernetes. The `host` cluster's workloads run the nodes of
/// the `batch` cluster (these are "carriers"), or are also its jobs ("proxies"). The cards are counted where the jobs
/// are, and each hour is billed once, to the job or the workload that uses it.
namespace gpuacct::audit {

/// `batch` is the cluster with the jobs.
void join_present(Cluster& host, Cluster& batch);
void join_history(Cluster& host, Cluster& batch);
/// Call it after all joins. It reports the carriers whose batch cluster is not in the input, since their hours may be
/// billed twice.
void doubt_other_carriers(Cluster& host);

}  // namespace gpuacct::audit
