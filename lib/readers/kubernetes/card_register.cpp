#include "card_register.h"

#include <algorithm>
#include <utility>

#include "gpuacct/base/error.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "labels.h"

namespace gpuacct::kubernetes {

std::vector<ListedCard> read_card_list(std::string_view text, std::size_t model_at, std::size_t health_at) {
  std::vector<ListedCard> cards;
  for (const std::string_view entry : split(text, ':')) {
    if (trim(entry).empty()) continue;
    const auto fields = split(entry, ',');
    if (fields.size() <= health_at)
      fail("{} does not describe a card; expected {} fields that begin with uuid,splits,MiB", quote(entry),
           health_at + 1);
    cards.push_back({std::string(trim(fields[0])), parse_count(fields[1]), parse_count(fields[2]),
                     Symbol(fields[model_at]), fields[health_at] == "true"});
  }
  return cards;
}

void register_cards(const std::vector<ListedCard>& cards, const Unit& unit, Symbol witness, NodeObject& object) {
  std::vector<Pool>& pools = object.node.pools;
  std::int64_t usable = 0;
  std::vector<CardCount> counts{{witness, std::ssize(cards)}};
  for (const Pool& pool : pools) {
    if (pool.unit.resource != unit.resource) continue;
    usable += pool.usable;
    std::ranges::copy_if(pool.counts, std::back_inserter(counts),
                         [](const CardCount& count) { return !count.of_parts; });
  }
  std::erase_if(pools, [&](const Pool& pool) { return pool.unit.resource == unit.resource; });
  std::map<Symbol, Pool> by_model;
  for (const ListedCard& card : cards) {
    Pool& pool = by_model.try_emplace(card.model, Pool{.unit = unit, .capacity = 0, .cards = 0}).first->second;
    pool.unit.product = card.model;
    pool.unit.cut = Cut::whole();
    pool.unit.cut.share(Sharing::replica, card.splits);
    pool.card_memory_mib = card.memory_mib;
    pool.capacity = pool.capacity.value_or(0) + card.splits;
    pool.cards = pool.cards.value_or(0) + 1;
    const std::int64_t healthy = card.healthy ? std::min(usable, card.splits) : 0;
    pool.usable += healthy;
    usable -= healthy;
  }
  for (auto& [model, pool] : by_model) {
    if (by_model.size() > 1) pool.unit.type = model;
    for (const CardCount& count : std::exchange(counts, {})) {
      if (by_model.size() == 1) add_count(pool, count);
      if (by_model.size() > 1 && count.number <= std::ssize(cards)) pool.counts.push_back(count);
    }
    pools.push_back(pool);
  }
  for (const ListedCard& card : cards) object.cards[card.uuid] = by_model.at(card.model).unit;
}

void read_grants(Value annotations, std::string_view key, PodObject& pod) {
  const std::string entries = replace_all(annotations[key].text(), ";", ":");
  within(key, [&] {
    for (const std::string_view entry : split(entries, ':')) {
      const auto fields = split(entry, ',');
      if (fields.size() < 4 || fields[0].empty()) continue;
      pod.grants.emplace_back(before(fields[0], "["),
                              Portion{Fraction(parse_count(fields[3]), 100), parse_count(fields[2])});
    }
  });
}

}  // namespace gpuacct::kubernetes
