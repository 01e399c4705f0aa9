#pragma once

#include "gpuacct/audit/audit.h"
#include "gpuacct/products/identify.h"

namespace gpuacct::audit {

/// What the cards of a node are needed for. A bill rests only on the size of the units that were held.
enum class CardsFor : std::uint8_t { counting, billing };

/// A row for each witness of one node's cards at one instant, or one that says how to get a witness. There is none for
/// a node without GPUs. The rows do not name the node, and the note of a difference has to follow its name.
Audit hear_witnesses(const Cluster& cluster, const Node& node, const Evidence& evidence, CardsFor purpose);

/// The note for nodes of which the input gives no units.
std::string how_to_describe(const Cluster& cluster);

}  // namespace gpuacct::audit
