#pragma once

#include <vector>

#include "gpuacct/input/json.h"
#include "gpuacct/model/witness.h"
#include "objects.h"

/// What objects say that looks like a GPU and is not understood.
namespace gpuacct::kubernetes {

/// Witnesses for a pod's unknown resources, and for its annotations unless it `holds_gpus` in a known way. Each has the
/// pod's project and node, and no time.
std::vector<Witness> unread_in_pod(Value pod, bool holds_gpus);

/// Witnesses for a node's unknown resources. `object` is what was understood of the node.
std::vector<Witness> unread_on_node(Value node, const NodeObject& object);

}  // namespace gpuacct::kubernetes
