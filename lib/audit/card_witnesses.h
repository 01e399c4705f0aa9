#pragma once

#include "gpuacct/audit/audit.h"
#include "gpuacct/products/identify.h"

namespace gpuacct::audit {

/// Why a node's cards are checked. Billing needs less than counting: only the size of the units that were held.
enum class CardsFor : std::uint8_t { counting, billing };

/// A row for each witness of one node's cards at one instant, or one that says how to get a witness. A node without
/// GPUs has none. The caller puts the node's name before the note of a difference.
Audit check_cards(const Cluster& cluster, const Node& node, const Evidence& evidence, CardsFor purpose);

/// The advice for nodes whose units are not in the input.
std::string how_to_describe(const Cluster& cluster);

}  // namespace gpuacct::audit
