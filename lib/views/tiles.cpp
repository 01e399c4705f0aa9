#include "gpuacct/views/tiles.h"

#include <algorithm>

namespace gpuacct {
namespace {

std::int64_t whole(const std::optional<Fraction>& number) { return number.value_or(0).to_integer(); }

void add_cards(const Counts& counts, std::vector<Tiles>& tiles) {
  const std::int64_t held = whole(counts.allocated);
  const std::int64_t free = whole(counts.free_whole);
  const std::int64_t unavailable = whole(counts.unavailable);
  const std::int64_t rest = counts.gpus ? whole(counts.gpus->ceil()) - held - free - unavailable : 1;
  // An idle card that is handed out only in shares is not free as a whole, and yet nothing of it is held.
  const std::int64_t idle = std::max<std::int64_t>(0, std::min(rest, whole(counts.free) - free));
  tiles.insert(tiles.end(), {{TileState::allocated, held},
                             {counts.free ? TileState::part : TileState::unknown, rest - idle},
                             {TileState::shares, idle},
                             {TileState::free, free},
                             {TileState::unavailable, unavailable}});
}

void add_units(const Supply& supply, bool available, std::vector<Tiles>& tiles) {
  const Symbol slice = supply.gpu.cut.mig;
  const std::int64_t held = whole(supply.held.value_or(0).ceil());
  const std::int64_t open = available ? std::max<std::int64_t>(0, supply.pool.usable - held) : 0;
  tiles.insert(tiles.end(), {{TileState::allocated, held, slice},
                             {supply.held ? TileState::free : TileState::unknown, open, slice},
                             {TileState::unavailable, supply.pool.capacity.value_or(0) - held - open, slice}});
}

}  // namespace

std::vector<Tiles> tiles_of(const Stock& stock) {
  std::vector<Tiles> tiles;
  if (std::ranges::all_of(stock.supplies, [](const Supply& supply) { return supply.gpu.cut.mig.empty(); })) {
    add_cards(stock.counts, tiles);
  } else {
    for (const Supply& supply : stock.supplies) {
      if (!supply.gpu.overlay) add_units(supply, stock.node->available, tiles);
    }
  }
  std::erase_if(tiles, [](const Tiles& some) { return some.count <= 0; });
  return tiles;
}

std::vector<Tiles> bar_of(const Counts& counts, std::int64_t length) {
  if (counts.gpus.value_or(0).is_zero()) return {{TileState::unknown, length}};
  std::vector<Tiles> parts;
  std::int64_t drawn = 0;
  Fraction rest = *counts.gpus;
  const auto add = [&](TileState use, const Fraction& cards) {
    if (cards <= 0) return;
    parts.push_back({use, std::max<std::int64_t>(1, whole((cards * length / *counts.gpus).rounded(0)))});
    drawn += parts.back().count;
    rest -= cards;
  };
  add(TileState::allocated, counts.allocated.value_or(0));
  add(TileState::free, counts.free.value_or(0));
  add(TileState::unavailable, counts.unavailable.value_or(0));
  add(TileState::unknown, Fraction(rest));
  std::ranges::max_element(parts, {}, &Tiles::count)->count += length - drawn;
  return parts;
}

}  // namespace gpuacct
