#pragma once

#include <optional>
#include <span>

#include "gpuacct/model/node.h"

/// Resources that a node still advertises after their cards have gone to another one.
namespace gpuacct {

/// The fewest cards that could provide all these pools, as the node advertises them.
std::optional<Fraction> cards_offered(std::span<Pool* const> pools);

/// Takes units off the pools, which are one vendor's, until they fit on `cards`. Returns false, and changes nothing,
/// if they fit already or if staleness does not explain why they do not.
bool drop_stale(std::span<Pool* const> pools, std::optional<std::int64_t> cards);

}  // namespace gpuacct
