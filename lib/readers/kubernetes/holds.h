#pragma once

#include <map>

#include "dra.h"
#include "scene.h"

namespace gpuacct::kubernetes {

/// Adds a holding for each pod that has a node and GPUs, and for each allocated claim without a pod. Also sets what is
/// held on each node and, where cards are shared, how many cards are at least partly held.
void add_holdings(const Scene& scene, const std::map<DeviceId, Device>& devices);

}  // namespace gpuacct::kubernetes
