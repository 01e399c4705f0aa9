#include "cards_behind.h"

#include <algorithm>
#include <map>

#include "gpuacct/catalogue/catalogue.h"

namespace gpuacct {
namespace {

std::optional<Fraction> cards_for_slices(const std::optional<Product>& product,
                                         const std::map<Symbol, std::int64_t>& slices) {
  std::optional<Fraction> by_share = Fraction();
  for (const auto& [profile, count] : slices) {
    const auto share = catalogue::mig_share(product, profile);
    add_known(by_share, share ? std::optional(*share * count) : std::nullopt);
  }
  if (!by_share || slices.empty()) return by_share;
  std::optional<std::int64_t> fewest;
  for (const MigGeometry* geometry : catalogue::geometries(product)) {
    const auto cards = fewest_cards(*geometry, slices);
    if (cards && (!fewest || cards < fewest)) fewest = cards;
  }
  return fewest ? Fraction(*fewest) : by_share->ceil();
}

}  // namespace

std::optional<Fraction> cards_behind(const std::optional<Product>& product, std::span<const Supply> supplies) {
  std::optional<Fraction> cards = Fraction();
  std::map<Symbol, std::int64_t> slices;
  for (const auto& [pool, gpu, held, held_cards] : supplies) {
    if (gpu.overlay) continue;
    // Units held under a stale resource are on cards that another resource already counts.
    const Fraction units = std::max<Fraction>(pool.capacity.value_or(0), pool.may_be_stale ? 0 : held.value_or(0));
    if (gpu.is_guest) {
      add_known(cards, gpu.cards(std::max<Fraction>(units, Fraction(pool.devices.value_or(0)) * gpu.vgpu_replicas)));
      continue;
    }
    if (gpu.cut.sharers == 0 && (!pool.devices || gpu.cut.sharing == Sharing::vgpu)) return std::nullopt;
    const Fraction behind = gpu.cut.sharers == 0 ? 0 : units / gpu.cut.sharers;
    const Fraction devices = std::max<Fraction>(behind.ceil(), pool.devices.value_or(0));
    if (!gpu.cut.mig.empty()) {
      slices[gpu.cut.mig] += devices.to_integer();
    } else {
      add_known(cards, gpu.cut.sharing == Sharing::vgpu ? behind : devices);
    }
  }
  add_known(cards, cards_for_slices(product, slices));
  return cards;
}

std::optional<std::int64_t> slices_per_card(const std::optional<Product>& product, Symbol profile) {
  if (profile.empty()) return 1;
  for (const MigGeometry* geometry : catalogue::geometries(product)) {
    if (const MigShape* shape = geometry->find(profile)) return std::ssize(shape->starts);
  }
  return std::nullopt;
}

}  // namespace gpuacct
