#pragma once

#include <vector>

#include "gpuacct/model/cluster.h"

/// Links between clusters that share machines or cards.
namespace gpuacct {

/// A rented machine that is a node of another cluster is counted and billed there, and is taken out of its own.
/// Cards that a batch scheduler hands out from within another cluster are counted with its nodes, and billed once.
void count_machines_once(std::vector<Cluster>& clusters);
/// True if `count_machines_once` took some of the cluster's history out.
bool has_machines_counted_elsewhere(const Cluster& cluster);

/// Gives the readings that name no workload to the cluster that has their node, so that its audit can compare them with
/// what is held.
void lend_readings(std::vector<Cluster>& clusters);

}  // namespace gpuacct
