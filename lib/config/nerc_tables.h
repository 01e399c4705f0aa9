#pragma once

#include "gpuacct/input/tree.h"

/// NERC's own files, rewritten as our tables. Each function gives back any other tree unchanged.
namespace gpuacct::nerc {

/// `gpu_node_map.json`: one mapping from node to product.
Tree hosts(Tree tree);
/// `rates.yaml`: named values with monthly histories, four of which make up a service unit.
Tree rates(Tree tree);
/// `outages.yaml`: announcements with timeframes and the clusters that they affect.
Tree outages(Tree tree);

/// From `rates.yaml`: "Charge for Stopped Instances", as the entries of `stopped_vms`. Null if it is not there.
Tree stopped_vms(const Tree& tree);

bool is_rates(const Tree& tree);

}  // namespace gpuacct::nerc
