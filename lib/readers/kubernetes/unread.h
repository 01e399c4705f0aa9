#pragma once

#include <vector>

#include "gpuacct/input/json.h"
#include "gpuacct/model/witness.h"
#include "objects.h"

/// What objects say that looks like a GPU and is not understood.
namespace gpuacct::kubernetes {

/// The resources that a pod asks for, and, unless it `holds_gpus` in a known way, its annotations. Each witness has the
/// pod's project and node, and no time.
std::vector<Witness> unread_in_pod(Value pod, bool holds_gpus);

/// The resources of a node, of which `object` is what was understood.
std::vector<Witness> unread_on_node(Value node, const NodeObject& object);

}  // namespace gpuacct::kubernetes
