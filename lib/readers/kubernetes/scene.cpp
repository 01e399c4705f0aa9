#include "scene.h"

#include <algorithm>

#include "gpuacct/base/text.h"
#include "layers.h"
#include "pins.h"

namespace gpuacct::kubernetes {

Fraction demand_of(const std::vector<PodSet>& sets, std::string_view resource) {
  Fraction all;
  for (const auto& [pod, count] : sets) all += pod.demand.of(resource) * count;
  return all;
}

bool Scene::lists(std::string_view group, std::string_view kind) const {
  return layer_kinds.contains(layer_kind(group, kind));
}

void Scene::each_pod(const std::function<void(Holding&, const PodObject&)>& visit) const {
  for (auto* const holdings : {&cluster.snapshot.holdings, &cluster.snapshot.waiting}) {
    for (Holding& holding : *holdings) {
      const PodObject* const pod = pods.find({holding.project, holding.id});
      if (pod != nullptr && pod->uid == holding.uid) visit(holding, *pod);
    }
  }
}

void Scene::pin(const Pin& to, Unit& unit) const {
  std::string words;
  for (const Selector& selector : to) {
    for (const auto& [key, test, values] : selector.conditions)
      words += fmt::format("{} {} {}\t{}\n", key, static_cast<int>(test), values.size(), join(values, "\t"));
    words += '\n';
  }
  const auto [known, is_new] = pinned.try_emplace({std::move(words), unit}, unit);
  if (is_new) apply_pin(to, nodes, known->second);
  unit = known->second;
}

std::vector<Claim> Scene::asked_by(Symbol space, const PodSet& set, const Sharers& others) const {
  const auto& [pod, count] = set;
  std::vector<Claim> asked;
  const auto add = [&](const std::vector<Claim>& each, const Fraction& times) {
    for (const Claim& claim : each) asked.emplace_back(claim).units = claim.units * times;
  };
  add(pod.claims, count);
  for (const std::string& name : pod.device_claims) {
    const ClaimObject* const claim = claims.find({space, name});
    const auto sharers = others.find({space, name});
    const Fraction times = name.starts_with("template/") ? count
                           : sharers != others.end()     ? Fraction(1, sharers->second)
                                                         : 1;
    if (claim != nullptr && claim->grants.empty()) add(claim->asks, times);
    // A claim that is not in the input may be for GPUs, of an unknown size.
    if (claim == nullptr && pod.claims.empty() && !name.empty())
      add({{{.resource = Symbol("claim"), .cut = {.mig = unsized_mig(), .mig_stated = true}}, 1}}, times);
  }
  for (Claim& claim : asked) pin(pod.pin, claim.unit);
  return asked;
}

Holding* Scene::add_waiter(Symbol space, const Ref& self, const Lineage& lineage,
                           const std::vector<PodSet>& sets) const {
  Holding waiter{.id = self.name, .project = space, .placements = {{}}, .state = Holding::State::waiting};
  std::vector<Claim>& asked = waiter.placements.front().claims;
  for (const auto& [pod, count] : sets) {
    std::ranges::copy(asked_by(space, {pod, count}), std::back_inserter(asked));
    waiter.cpus += pod.demand.of("cpu") * count;
    waiter.memory += pod.demand.of("memory") * count;
  }
  std::erase_if(asked, [](const Claim& claim) { return claim.units.is_zero(); });
  if (asked.empty()) return nullptr;
  adopt(waiter, self, lineage);
  return &cluster.snapshot.waiting.emplace_back(std::move(waiter));
}

bool Scene::adopt(Holding& holding, const Ref& self, const Lineage& lineage) const {
  Top top = owners.top_of(holding.project, self, lineage);
  holding.owner = std::move(top.owner);
  holding.user = top.user;
  holding.labels = std::move(top.labels);
  holding.until = top.until;
  return top.seen;
}

void Scene::lacks_queues(std::string_view layer, std::string_view kinds) const {
  if (!cluster.topics.has(Topic::quotas)) return;
  cluster.topics.notes(Topic::quotas)
      .warn({"no-queues", cluster.name},
            "{}: work goes through {}, whose queues are not in the input; add 'oc get {} -A -o json'",
            cluster.name.str(), layer, kinds);
}

}  // namespace gpuacct::kubernetes
