#include "host.h"

#include <algorithm>
#include <set>

#include "gpuacct/base/error.h"

namespace gpuacct::meters {
namespace {

bool is_same(const Card& left, const Card& right) {
  return left.uuid.empty() || right.uuid.empty() ? left.index == right.index : left.uuid == right.uuid;
}

template <typename Field>
bool differ(const Field& left, const Field& right) {
  return !left.empty() && !right.empty() && left != right;
}

/// A card in MIG mode whose slices are not listed is counted, but what it offers is unknown.
std::vector<Pool> pools_of(const std::vector<Card>& cards) {
  std::map<Unit, Pool> pools;
  for (const Card& card : cards) {
    const auto pool_for = [&](Symbol mig) -> Pool& {
      const Unit unit{.resource = Symbol("gpu"),
                      .type = mig,
                      .product = card.name,
                      .hint = card.pci_id,
                      .cut = mig.empty() || mig == unsized_mig() ? Cut::whole() : Cut::slice(mig)};
      return pools.try_emplace(unit, Pool{.unit = unit, .capacity = 0}).first->second;
    };
    const bool is_whole = !card.mig_on && card.slices.empty();
    for (const Symbol mig : is_whole ? std::vector<Symbol>{Symbol()} : card.slices) {
      Pool& pool = pool_for(mig);
      pool.capacity = ++pool.usable;
    }
    Pool& first = pool_for(is_whole ? Symbol() : card.slices.empty() ? unsized_mig() : card.slices.front());
    first.cards = first.cards.value_or(0) + 1;
  }
  std::vector<Pool> all;
  all.reserve(pools.size());
  for (const auto& [unit, pool] : pools) all.push_back(pool);
  return all;
}

}  // namespace

void Host::add_cards(const std::string& input, std::vector<Card> cards) {
  topics.mark(Topic::nodes);
  listings_.emplace(input, std::move(cards));
}

void Host::absorb(Draft& other) {
  Meters::absorb(other);
  listings_.merge(dynamic_cast<Host&>(other).listings_);
}

std::vector<Card> Host::cards(Notes& notes) const {
  std::vector<Card> all;
  for (const auto& [input, listed] : listings_) {
    const std::string& first = listings_.begin()->first;
    for (const Card& card : listed) {
      const auto same = std::ranges::find_if(all, [&](const Card& other) { return is_same(card, other); });
      const bool taken = !card.index.empty() && std::ranges::count(all, card.index, &Card::index) > 0;
      if (same == all.end() ? taken : differ(same->name, card.name)) {
        fail("{}: its GPU {} is not the one in {}; if they are two hosts, give each as HOST=PATH", input, card.index,
             first);
      }
      if (same == all.end()) {
        all.push_back(card);
        continue;
      }
      if (input != first && card.uuid.empty() && same->uuid.empty()) {
        notes.incomplete(
            {"hosts-without-uuids", input},
            "{} and {} have no UUIDs, so they may be one host or two, and count as one; give each as HOST=PATH", first,
            input);
      }
      *same = {same->index,
               std::max(same->uuid, card.uuid),
               std::max(same->name, card.name),
               std::max(same->pci_id, card.pci_id),
               same->mig_on || card.mig_on,
               std::max(same->slices, card.slices)};
    }
  }
  return all;
}

void Host::finish(Cluster& cluster, Batch& batch, const ReadOptions& options) {
  Notes notes;
  const std::vector<Card> all = cards(notes);
  // If the operator named the host, all the files are known to be from that one host.
  if (cluster.name.str() == to_string(Platform::host)) {
    for (const Topic topic : {Topic::nodes, Topic::readings}) cluster.topics.notes(topic).add(notes);
  }
  if (std::ranges::any_of(all, [](const Card& card) { return card.mig_on && card.slices.empty(); })) {
    cluster.topics.notes(Topic::nodes)
        .note({"mig-slices-not-listed", cluster.name},
              "{}: some cards have MIG on and no slices listed; 'nvidia-smi -L' lists any that they have",
              cluster.name.str());
  }
  std::set<std::string> uuids;
  for (const Card& card : all) uuids.insert(card.uuid);
  cluster.snapshot.nodes.push_back(
      {.name = cluster.name, .uid = uuids.empty() ? "" : *uuids.rbegin(), .pools = pools_of(all)});

  const std::size_t first = batch.outputs.size();
  Meters::finish(cluster, batch, options);
  for (Output& output : std::span(batch.outputs).subspan(first)) {
    for (Reading& reading : output.records.readings) reading.node = cluster.name;
  }
}

}  // namespace gpuacct::meters
