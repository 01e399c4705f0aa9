#include <algorithm>
#include <set>

#include "gpuacct/catalogue/catalogue.h"
#include "testing.h"

namespace gpuacct {
namespace {

/// A profile's placements as NVIDIA's MIG User Guide gives them, apart from the catalogue.
struct Rule {
  std::string profile;
  int size;
  std::vector<int> starts;
  int most_asked;
};
using Counts = std::vector<int>;  ///< Of each rule's profile.

/// Tries every profile, and none, at every memory slice from `slice` on.
void find_layouts(const std::vector<Rule>& rules, int slice, Counts& counts, std::set<Counts>& legal) {
  legal.insert(counts);
  if (slice >= 8) return;
  find_layouts(rules, slice + 1, counts, legal);
  for (std::size_t index = 0; index < rules.size(); ++index) {
    if (std::ranges::count(rules[index].starts, slice) == 0) continue;
    ++counts[index];
    find_layouts(rules, slice + rules[index].size, counts, legal);
    --counts[index];
  }
}

/// Goes through all demands so that each comes after those within it. False after the last.
bool advance(const std::vector<Rule>& rules, Counts& demand) {
  for (std::size_t index = 0; index < rules.size(); ++index) {
    if (++demand[index] <= rules[index].most_asked) return true;
    demand[index] = 0;
  }
  return false;
}

/// One card with any legal layout, and the best that is known for the rest.
std::size_t search(const Counts& demand, const std::set<Counts>& legal, const std::map<Counts, std::size_t>& fewest) {
  std::size_t best = 1000;
  for (const Counts& layout : legal) {
    Counts rest = demand;
    std::ranges::transform(demand, layout, rest.begin(), std::minus());
    if (const auto known = fewest.find(rest); known != fewest.end()) best = std::min(best, known->second + 1);
  }
  return best;
}

/// Returns the number of demands that were compared.
std::size_t compare_with_search(std::string_view product, const std::vector<Rule>& rules) {
  const MigGeometry& geometry = *catalogue::geometries(catalogue::read_name(product).product).at(0);
  Counts demand(rules.size());
  std::set<Counts> legal;
  find_layouts(rules, 0, demand, legal);
  std::map<Counts, std::size_t> fewest{{demand, 0}};
  while (advance(rules, demand)) {
    const std::size_t best = search(demand, legal, fewest);
    fewest[demand] = best;
    std::map<const MigShape*, std::int64_t> instances;
    for (std::size_t index = 0; index < rules.size(); ++index)
      instances[geometry.find(Symbol(rules[index].profile))] = demand[index];
    const std::vector<MigLayout> layouts = pack(geometry, instances);

    CAPTURE(product, demand);
    REQUIRE(layouts.size() == best);
    Counts placed(rules.size());
    for (const MigLayout& layout : layouts) {
      Counts counts;
      for (const Rule& rule : rules)
        counts.push_back(static_cast<int>(std::ranges::count(layout, geometry.find(Symbol(rule.profile)))));
      REQUIRE(legal.contains(counts));
      std::ranges::transform(placed, counts, placed.begin(), std::plus());
    }
    REQUIRE(placed == demand);
  }
  return fewest.size() - 1;
}

TEST_CASE("slices are packed legally, on as few cards as an exhaustive search needs") {
  CHECK(compare_with_search("A100-SXM4-40GB", {{"1g.5gb", 1, {0, 1, 2, 3, 4, 5, 6}, 8},
                                               {"1g.10gb", 2, {0, 2, 4, 6}, 5},
                                               {"2g.10gb", 2, {0, 2, 4}, 4},
                                               {"3g.20gb", 4, {0, 4}, 4},
                                               {"4g.20gb", 4, {0}, 2},
                                               {"7g.40gb", 8, {0}, 1}}) == 9 * 6 * 5 * 5 * 3 * 2 - 1);
  CHECK(
      compare_with_search("A30", {{"1g.6gb", 1, {0, 1, 2, 3}, 9}, {"2g.12gb", 2, {0, 2}, 5}, {"4g.24gb", 4, {0}, 2}}) ==
      10 * 6 * 3 - 1);
}

}  // namespace
}  // namespace gpuacct
