#include "gpuacct/catalogue/mig.h"

#include <algorithm>
#include <ranges>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

constexpr std::int64_t most_instances = 1'000'000;

/// Places the largest shapes first, each as far right as it can go on any card. The right end is the least useful
/// to small shapes (its last memory slice has no compute slice), so this fits whenever anything does.
std::optional<std::vector<MigLayout>> pack_on(std::size_t cards, const MigGeometry& geometry,
                                              const std::map<const MigShape*, std::int64_t>& instances) {
  std::vector<MigLayout> layouts(cards);
  std::vector<unsigned> taken(cards);
  for (const MigShape& shape : std::views::reverse(geometry.shapes)) {
    std::int64_t left = instances.contains(&shape) ? instances.at(&shape) : 0;
    for (const int start : std::views::reverse(shape.starts)) {
      const unsigned slices = ((1U << static_cast<unsigned>(shape.memory)) - 1) << static_cast<unsigned>(start);
      for (std::size_t card = 0; card < cards && left > 0; ++card) {
        if ((taken[card] & slices) != 0) continue;
        taken[card] |= slices;
        layouts[card].push_back(&shape);
        --left;
      }
    }
    if (left > 0) return std::nullopt;
  }
  return layouts;
}

}  // namespace

const MigShape* MigGeometry::find(Symbol profile) const {
  std::string_view name = before(before(profile.str(), "+"), "-");
  if (contains(name, "c.")) name = after(name, "c.");
  const auto has_name = [&](const MigShape& shape) { return std::ranges::count(shape.names, Symbol(name)) > 0; };
  const auto shape = std::ranges::find_if(shapes, has_name);
  return shape == shapes.end() ? nullptr : &*shape;
}

int compute_slices(Symbol profile) {
  const std::string_view name = profile.str();
  return static_cast<int>(to_integer(name.substr(0, name.find_first_of("cg"))).value_or(0));
}

std::vector<MigLayout> pack(const MigGeometry& geometry, const std::map<const MigShape*, std::int64_t>& instances) {
  std::int64_t total = 0;
  for (const auto& [shape, count] : instances) total += count;
  if (total > most_instances) fail("{} MIG slices are too many to lay out; the limit is {}", total, most_instances);
  std::size_t too_few = 0;
  auto enough = static_cast<std::size_t>(total);
  while (too_few + 1 < enough) {
    const std::size_t cards = (too_few + enough) / 2;
    (pack_on(cards, geometry, instances) ? enough : too_few) = cards;
  }
  return pack_on(enough, geometry, instances).value_or(std::vector<MigLayout>());
}

std::optional<std::int64_t> fewest_cards(const MigGeometry& geometry, const std::map<Symbol, std::int64_t>& slices) {
  std::map<const MigShape*, Fraction> needed;
  std::int64_t with_media_engines = 0;  // One fits on a card.
  for (const auto& [profile, count] : slices) {
    const MigShape* const shape = geometry.find(profile);
    if (shape == nullptr) return std::nullopt;
    needed[shape] += Fraction(count) * compute_slices(profile) / shape->compute;
    if (contains(profile.str(), "+me")) with_media_engines += count;
  }
  std::map<const MigShape*, std::int64_t> instances;
  for (const auto& [shape, count] : needed) instances[shape] = count.ceil().to_integer();
  return std::max<std::int64_t>(std::ssize(pack(geometry, instances)), with_media_engines);
}

}  // namespace gpuacct
