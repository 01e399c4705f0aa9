#include "stale.h"

#include <algorithm>

#include "cards_behind.h"

namespace gpuacct {
namespace {

void cut_down(Pool& pool, std::int64_t units) {
  pool.capacity = units;
  pool.usable = std::min(pool.usable, units);
  if (units == 0) pool.devices.reset();
}

/// Drops the pools that fail a test, if some other pool passes it.
template <typename Test>
void keep_only(std::span<Pool* const> pools, const Test& is_current) {
  if (std::ranges::none_of(pools, [&](const Pool* pool) { return pool->capacity > 0 && is_current(*pool); })) return;
  for (Pool* pool : pools) {
    if (!is_current(*pool)) cut_down(*pool, 0);
  }
}

/// A divided card cannot also be offered whole, so the least divided resource gets only the cards that are left. A
/// resource that offers more cards than the node has was never right, so it is not treated as stale.
void cut_down_least_divided(std::span<Pool* const> pools, std::int64_t cards) {
  std::vector<Pool*> others(pools.begin(), pools.end());
  std::erase_if(others, [](const Pool* pool) { return pool->capacity.value_or(0) == 0; });
  if (others.size() < 2) return;
  const auto least = std::ranges::min_element(
      others, {}, [](const Pool* pool) { return std::pair(!pool->unit.cut.mig.empty(), pool->unit.cut.sharers); });
  Pool* const pool = *least;
  others.erase(least);
  const auto taken = cards_offered(others);
  if (!pool->unit.cut.mig.empty() || !taken || *taken > cards || cards_offered({&pool, 1}) > Fraction(cards)) return;
  cut_down(*pool, ((cards - *taken) * pool->unit.cut.sharers).to_integer());
}

}  // namespace

std::optional<Fraction> cards_offered(std::span<Pool* const> pools) {
  std::vector<Supply> supplies;
  std::optional<Product> product;
  for (const Pool* pool : pools) {
    if (pool->capacity.value_or(0) == 0) continue;
    supplies.push_back({*pool, identify(pool->unit, {.pools = {pool, 1}})});
    if (!product) product = supplies.back().gpu.product;
  }
  return cards_behind(product, supplies);
}

bool drop_stale(std::span<Pool* const> pools, std::optional<std::int64_t> cards) {
  // Labels that count slices say that every card is cut alike, under one resource.
  const auto counts_slices = [](const Pool& pool) {
    return !pool.unit.cut.mig.empty() && std::ranges::any_of(pool.counts, &CardCount::of_parts);
  };
  if (std::ranges::any_of(pools, [&](const Pool* pool) { return pool->capacity > 0 && counts_slices(*pool); })) {
    keep_only(pools, counts_slices);
    return true;
  }
  const auto fits = [&] { return !cards || cards_offered(pools) <= Fraction(*cards); };
  if (fits()) return false;
  std::vector<Pool> before;
  for (const Pool* pool : pools) before.push_back(*pool);

  keep_only(pools, [](const Pool& pool) { return pool.usable > 0; });
  const bool labels_count_slices = std::ranges::any_of(pools, [](const Pool* pool) { return pool->devices > 0; });
  if (!fits() && labels_count_slices)
    keep_only(pools, [](const Pool& pool) { return pool.unit.cut.mig.empty() || pool.devices > 0; });
  if (!fits()) cut_down_least_divided(pools, cards.value_or(0));
  if (fits()) return true;
  for (std::size_t index = 0; index < pools.size(); ++index) *pools[index] = before[index];
  return false;
}

}  // namespace gpuacct
