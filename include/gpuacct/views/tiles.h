#pragma once

#include <cstdint>
#include <vector>

#include "gpuacct/products/stock.h"

/// Counts as the cells and bars that `top` and the dashboard draw.
namespace gpuacct {

enum class TileState : std::uint8_t {
  allocated,
  part,
  free,
  unavailable,
  unknown,
  shares,  ///< Nothing of the card is held, and yet no job could get it whole: it is time-sliced, say.
};

/// Some of a node's cards or slices, all in one state.
struct Tiles {
  TileState use = TileState::unknown;
  std::int64_t count = 0;
  Symbol slice;  ///< The MIG profile; empty for cards.
};

/// The cards of a Stock, or its slices if it has some. They are sorted by use: the order is not that of the slots.
std::vector<Tiles> tiles_of(const Stock& stock);

/// Divides `length` among allocated, free, unavailable and unknown. Any part above zero gets at least one cell.
std::vector<Tiles> bar_of(const Counts& counts, std::int64_t length);

}  // namespace gpuacct
