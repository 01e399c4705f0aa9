#pragma once

#include <optional>
#include <span>

#include "gpuacct/products/stock.h"

namespace gpuacct {

/// The fewest cards of a product that could stand behind the units advertised or held. Nothing if a size is unknown.
std::optional<Fraction> cards_behind(const std::optional<Product>& product, std::span<const Supply> supplies);

/// How many slices of a profile fit on a card: 1 for no profile, and nothing if that is unknown.
std::optional<std::int64_t> slices_per_card(const std::optional<Product>& product, Symbol profile);

}  // namespace gpuacct
