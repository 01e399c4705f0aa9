#include <algorithm>
#include <utility>

#include "gpuacct/base/error.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/time.h"
#include "gpuacct/input/text_file.h"
#include "labels.h"
#include "objects.h"
#include "resources.h"

namespace gpuacct::kubernetes {
namespace {

struct HamiCard {
  std::string uuid;
  std::int64_t splits = 0;
  std::int64_t memory_mib = 0;
  Symbol model;
  bool healthy = true;
};

/// A JSON list, or the older `uuid,splits,MiB,cores,model,numa,healthy:`.
std::vector<HamiCard> read_hami_cards(std::string_view annotation) {
  std::vector<HamiCard> cards;
  if (annotation.starts_with('[')) {
    with_json(TextFile::from_bytes(std::string(annotation)).text(), [&](Value list) {
      for (const Value card : list.items()) {
        cards.push_back({card["id"].scalar(), parse_count(card["count"].scalar()), parse_count(card["devmem"].scalar()),
                         Symbol(card["type"].text()), card["health"].is_true()});
      }
    });
    return cards;
  }
  for (const std::string_view entry : split(annotation, ':')) {
    if (trim(entry).empty()) continue;
    const auto fields = split(entry, ',');
    if (fields.size() < 7) fail("{} is not a card; expected uuid,splits,MiB,cores,model,numa,healthy", quote(entry));
    cards.push_back({std::string(trim(fields[0])), parse_count(fields[1]), parse_count(fields[2]), Symbol(fields[4]),
                     fields[6] == "true"});
  }
  return cards;
}

/// HAMi's own list of the cards replaces what the capacity and labels suggest.
void apply_hami(const std::vector<HamiCard>& cards, NodeObject& object) {
  std::vector<Pool>& pools = object.node.pools;
  const Unit plain = classify("nvidia.com/gpu").unit;
  std::int64_t usable = 0;
  std::vector<CardCount> counts{{Symbol("HAMi's register"), std::ssize(cards)}};
  for (const Pool& pool : pools) {
    if (pool.unit.resource != plain.resource) continue;
    usable += pool.usable;
    std::ranges::copy_if(pool.counts, std::back_inserter(counts),
                         [](const CardCount& count) { return !count.of_parts; });
  }
  std::erase_if(pools, [&](const Pool& pool) { return pool.unit.resource == plain.resource; });
  std::map<Symbol, Pool> by_model;
  for (const HamiCard& card : cards) {
    Pool& pool = by_model.try_emplace(card.model, Pool{.unit = plain, .capacity = 0, .cards = 0}).first->second;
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
  for (const HamiCard& card : cards) object.hami_cards[card.uuid] = by_model.at(card.model).unit;
}

void read_pools(Value status, NodeObject& object) {
  const bool has_capacity = status["capacity"].exists();
  for (const auto& [name, amount] : status[has_capacity ? "capacity" : "allocatable"].members()) {
    const Resource resource = classify(name);
    if (resource.kind == Resource::Kind::unrecognised && amount.scalar() != "0") object.unrecognised.emplace_back(name);
    if (resource.kind != Resource::Kind::gpu) continue;
    within(name, [&, &name = name, &amount = amount] {
      const std::int64_t capacity = parse_count(amount.scalar());
      const Value allocatable = status["allocatable"].exists() ? status["allocatable"][name] : amount;
      const std::int64_t usable = allocatable.exists() ? parse_count(allocatable.scalar()) : 0;
      object.node.pools.push_back({.unit = resource.unit, .capacity = std::max(capacity, usable), .usable = usable});
    });
  }
}

void read_state(Value object, Node& node) {
  std::vector<std::string> troubles;
  const auto created = instant_of(object["metadata"]["creationTimestamp"]);
  node.seen = created;
  for (const Value condition : object["status"]["conditions"].items()) {
    if (condition["type"].text() != "Ready") continue;
    const auto beat = instant_of(condition["lastHeartbeatTime"]);
    if (beat) node.seen = beat;
    // A new node installs its driver before it offers its cards.
    const bool offers_nothing = std::ranges::none_of(node.pools, [](const Pool& pool) { return pool.capacity > 0; });
    node.in_flux = offers_nothing && created && beat && *beat - *created < 30 * minute;
    if (condition["status"].is_true()) continue;
    troubles.emplace_back("not-ready");
    node.reason = condition[condition["message"].exists() ? "message" : "reason"].text();
  }
  if (object["spec"]["unschedulable"].is_true()) troubles.emplace_back("cordoned");
  node.available = troubles.empty();
  const auto is_broken = [](const Pool& pool) {
    return pool.usable < pool.capacity.value_or(0) || (pool.unit.cut.mig_stated && pool.unit.cut.mig == unsized_mig());
  };
  const bool counts_cards =
      std::ranges::any_of(node.pools, [](const Pool& pool) { return pool.cards > 0 || pool.devices > 0; });
  const bool offers_none = std::ranges::all_of(node.pools, [](const Pool& pool) { return pool.usable == 0; });
  if (troubles.empty() && (std::ranges::any_of(node.pools, is_broken) || (counts_cards && offers_none))) {
    troubles.emplace_back("degraded");
    node.reason = "some of its GPUs are not allocatable";
  }
  node.state = Symbol(troubles.empty() ? "ready" : join(troubles, ","));
}

}  // namespace

NodeObject read_node(Value object) {
  const Value metadata = object["metadata"];
  if (!object["status"].exists()) {
    fail("it has no status, so the file is cut off or is a manifest; save 'oc get nodes -o json' again");
  }
  NodeObject result{.node = {.name = Symbol(metadata["name"].scalar()), .uid = metadata["uid"].scalar()}};
  result.provider_id = object["spec"]["providerID"].text();
  Labels labels;
  for (const auto& [key, value] : metadata["labels"].members()) labels.set(key, value.scalar());
  read_pools(object["status"], result);
  apply_labels(labels, result.node.pools);
  for (Pool& pool : result.node.pools) pool.capacity = pool.capacity.value_or(0);
  constexpr std::string_view hami = "hami.io/node-nvidia-register";
  if (const std::string_view cards = trim(metadata["annotations"][hami].text()); !cards.empty()) {
    within(hami, [&] { apply_hami(read_hami_cards(cards), result); });
  }
  result.node.machine = machine_of(labels);
  result.node.shows_gpus = shows_gpus(labels);
  read_state(object, result.node);
  find_faults(metadata["labels"], result);
  return result;
}

}  // namespace gpuacct::kubernetes
