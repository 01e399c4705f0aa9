#pragma once

#include "gpuacct/model/cluster.h"

/// Two schedulers over one set of cards: workloads of one cluster are the nodes of another, or are also its jobs. The
/// cards are counted where the jobs are, and each hour is billed to the job or the workload that has the use of it.
namespace gpuacct::audit {

/// `batch` is the cluster with the jobs.
void join_present(Cluster& host, Cluster& batch);
void join_history(Cluster& host, Cluster& batch);
/// Once the host is joined with every cluster that has jobs: a workload that runs a node of none of them may be billed
/// beside its jobs.
void doubt_other_carriers(Cluster& host);

}  // namespace gpuacct::audit
