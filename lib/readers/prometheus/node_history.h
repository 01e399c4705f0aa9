#pragma once

#include <set>
#include <vector>

#include "metrics.h"

namespace gpuacct::prometheus {

/// What a node offered over time. `requested` are the GPU resources that pods held there: the node had those,
/// whether or not its capacity was recorded.
void add_node_history(Symbol node, const std::vector<NodeFact>& facts, const std::set<Unit>& requested,
                      std::vector<NodeSpan>& history);

}  // namespace gpuacct::prometheus
