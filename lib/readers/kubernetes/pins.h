#pragma once

#include "pod_template.h"
#include "scene.h"

/// The product that a pod's node selector or affinity holds it to.
namespace gpuacct::kubernetes {

Pin pin_of(Value spec);
/// For a map of labels that a node must have.
Selector selector_of(Value labels);

/// Gives the unit the product, and the size, that it has on all of the nodes that the pin allows. Where no node of the
/// input is allowed, the labels' own values may name the product.
void apply_pin(const Pin& pin, const Nodes& nodes, Unit& unit);

}  // namespace gpuacct::kubernetes
