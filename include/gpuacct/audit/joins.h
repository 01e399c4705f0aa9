#pragma once

#include <vector>

#include "gpuacct/model/cluster.h"

/// What one cluster's data says of another's.
namespace gpuacct {

/// A rented machine that is a node of another cluster is counted and billed there, and is taken out of its own.
/// Cards that a batch scheduler hands out from within another cluster are counted with its nodes, and billed once.
void count_machines_once(std::vector<Cluster>& clusters);
/// True if some of the cluster's history was taken out so.
bool has_machines_counted_elsewhere(const Cluster& cluster);

/// Readings of cards that name no workload go to the cluster that has their node, where they witness what is held.
void lend_readings(std::vector<Cluster>& clusters);

}  // namespace gpuacct
