#include "holds.h"

#include <algorithm>

#include "layers.h"

namespace gpuacct::kubernetes {
namespace {

using Name = std::pair<Symbol, std::string>;

/// The cards of one node that are at least partly held.
struct Touched {
  std::map<Unit, std::set<std::string>> cards;
  bool is_partly_unknown = false;  ///< A holder does not say which cards it has.

  /// Where placeholder pods hold the shared cards: the placeholders' cards, the sharing pods' cards, and what other
  /// pods hold.
  std::set<std::string> of_placeholders;
  std::set<std::string> of_tenants;
  std::map<Symbol, Fraction> in_parts;
  std::map<Symbol, Fraction> whole;

  void count(Node& node) const {
    std::set<std::string> counted;
    for (Pool& pool : node.pools) {
      if (const auto own = cards.find(pool.unit); own != cards.end() && !is_partly_unknown) {
        pool.touched =
            std::ranges::count_if(own->second, [&](const std::string& card) { return counted.insert(card).second; });
      }
      const Symbol resource = pool.unit.resource;
      if (!in_parts.contains(resource)) continue;
      const Fraction shared = std::max<Fraction>(std::max(std::ssize(of_placeholders), std::ssize(of_tenants)),
                                                 in_parts.at(resource).ceil());
      pool.touched = (shared + (whole.contains(resource) ? whole.at(resource) : 0)).to_integer();
    }
  }
};

class Holds {
 public:
  explicit Holds(const Scene& scene) : scene_(scene) {}

  void add_pod(const Name& name, const PodObject& pod) {
    NodeObject* const node = scene_.nodes.contains(pod.node) ? scene_.nodes.at(pod.node) : nullptr;
    const std::vector<Claim> claims = node != nullptr ? claims_on(*node, pod) : pod.asks.claims;
    if (pod.stands_in) {
      scene_.cluster.snapshot.stand_ins.push_back(
          {.id = name.second, .uid = pod.uid, .project = name.first, .placements = {{pod.node, claims}}});
    } else {
      holding_of(name, pod.uid).placements.push_back({pod.node, claims});
    }
    if (node == nullptr) return;
    Touched& touched = touched_[node];
    const bool is_shared = pod.stands_in || pod.is_unmeasured;
    if (is_shared) {
      (pod.stands_in ? touched.of_placeholders : touched.of_tenants)
          .insert(pod.shared_cards.begin(), pod.shared_cards.end());
    }
    for (const Claim& claim : claims) {
      if (!is_shared) touched.whole[claim.unit.resource] += claim.units;
      if (is_shared) touched.in_parts[claim.unit.resource] += least_cards(claim);
      if (node->node.held && !pod.stands_in) node->node.held->push_back(claim);
    }
    touched.is_partly_unknown = touched.is_partly_unknown || (!node->cards.empty() && pod.grants.empty());
  }

  void add_devices(const std::map<DeviceId, Device>& devices) {
    std::map<DeviceId, std::int64_t> sharers;
    std::map<Name, std::vector<Name>> users;
    for (const auto& [name, entry] : scene_.claims) {
      for (const Grant& grant : entry.object.grants) ++sharers[grant.device];
    }
    for (const auto& [name, entry] : scene_.pods) {
      if (entry.object.finished || entry.object.node.empty()) continue;
      for (const std::string& claim : entry.object.asks.device_claims)
        users[{name.first, claim}].emplace_back(Symbol(entry.object.uid), name.second);
    }
    for (const auto& [id, device] : devices) {
      if (device.is_always_divided) touched_[scene_.nodes.at(device.node)].cards[device.unit].insert(device.card);
    }
    for (const auto& [name, entry] : scene_.claims) {
      auto holders = entry.object.holders;
      // A claim that is reserved for a group of pods is held by those that name it.
      for (const auto& [uid, pod] : entry.object.is_of_group ? users[name] : std::vector<Name>()) {
        if (std::ranges::count(holders, pod, &decltype(holders)::value_type::first) == 0)
          holders.emplace_back(pod, uid.str());
      }
      if (holders.empty()) holders.emplace_back(name.second, "");  // Allocated, and waiting for its pod.
      for (const Grant& grant : entry.object.grants) {
        const auto device = devices.find(grant.device);
        Placement placement = device == devices.end()
                                  ? Placement{grant.device.pool,
                                              {{{.resource = grant.device.driver}, Fraction(1, sharers[grant.device])}}}
                                  : hold(device->second, grant, sharers[grant.device]);
        placement.claims.front().units = placement.claims.front().units / std::ssize(holders);
        for (const auto& [pod, uid] : holders) holding_of({name.first, pod}, uid).placements.push_back(placement);
      }
    }
  }

  void count_touched() const {
    for (const auto& [node, touched] : touched_) touched.count(node->node);
  }

 private:
  /// A lower bound on the cards that a claim's parts fill. A part that is given as memory adds nothing, since the
  /// card's size is not known here.
  static Fraction least_cards(const Claim& claim) { return claim.portion ? claim.units * claim.portion->of_card : 0; }

  Holding& holding_of(const Name& name, const std::string& uid) {
    std::vector<Holding>& holdings = scene_.cluster.snapshot.holdings;
    const auto [entry, is_new] = index_.try_emplace(name, holdings.size());
    if (is_new) holdings.push_back({.id = name.second, .uid = uid, .project = name.first});
    return holdings[entry->second];
  }

  /// What the pod was granted of the node's listed cards, or else what it asked for.
  std::vector<Claim> claims_on(NodeObject& node, const PodObject& pod) {
    std::vector<Claim> claims;
    for (const auto& [uuid, portion] : pod.grants) {
      if (!node.cards.contains(uuid)) continue;
      claims.push_back({node.cards.at(uuid), 1, portion});
      touched_[&node].cards[node.cards.at(uuid)].insert(uuid);
    }
    if (!claims.empty()) return claims;
    claims = pod.asks.claims;
    for (const Layer& layer : layers()) {
      if (layer.place_pod != nullptr) layer.place_pod(node, pod, claims);
    }
    return claims;
  }

  /// Claims that share a device have it in equal parts, unless each says how much it consumes.
  Placement hold(const Device& device, const Grant& grant, std::int64_t sharers) {
    Claim claim{device.unit, Fraction(1, sharers)};
    if (const auto part = grant.part_of(device); part && device.unit.cut.is_whole()) {
      claim = {device.unit, 1, Portion{.of_card = *part}};
    } else if (part) {
      claim.units = *part;
    }
    NodeObject* const node = scene_.nodes.at(device.node);
    if (node->node.held) node->node.held->push_back(claim);
    if (device.unit.overlay || device.unit.cut.is_whole()) touched_[node].cards[device.unit].insert(device.card);
    return {device.node, {claim}};
  }

  const Scene& scene_;
  std::map<Name, std::size_t> index_;
  std::map<NodeObject*, Touched> touched_;
};

}  // namespace

void add_holdings(const Scene& scene, const std::map<DeviceId, Device>& devices) {
  Holds holds(scene);
  for (const auto& [name, entry] : scene.pods) {
    const PodObject& pod = entry.object;
    if (!pod.finished && !pod.node.empty() && !pod.asks.claims.empty()) holds.add_pod(name, pod);
  }
  holds.add_devices(devices);
  holds.count_touched();
}

}  // namespace gpuacct::kubernetes
