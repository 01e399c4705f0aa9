#pragma once

#include <map>

#include "dra.h"
#include "scene.h"

namespace gpuacct::kubernetes {

/// Adds one holding for each pod with a node and GPUs, and for each allocated claim that no pod has. Each node gets
/// what is held of it, and where cards are held in parts, how many are touched.
void add_holdings(const Scene& scene, const std::map<DeviceId, Device>& devices);

}  // namespace gpuacct::kubernetes
