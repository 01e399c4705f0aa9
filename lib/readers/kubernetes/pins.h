#pragma once

#include "pod_template.h"
#include "scene.h"

/// Works out the product to which a pod's node selector or affinity restricts it.
namespace gpuacct::kubernetes {

Pin pin_of(Value spec);
/// For a map of labels that a node must have.
Selector selector_of(Value labels);

/// Gives the unit the product and size that all the allowed nodes have in common. If no node in the input is allowed,
/// the selector's own values may name the product.
void apply_pin(const Pin& pin, const Nodes& nodes, Unit& unit);

}  // namespace gpuacct::kubernetes
