#include "sightings.h"

#include <algorithm>
#include <utility>

#include "objects.h"
#include "resources.h"

namespace gpuacct::kubernetes {
namespace {

/// When a finished pod ended. One that was evicted, or lost with its node, may not say when its containers did; then
/// this is the last time at which it is known to have been there.
std::pair<Instant, Ending> end_of(Value status, Instant start) {
  Instant end = start;
  bool ran_its_course = false;
  bool all_say = true;
  for (const std::string_view list : {"initContainerStatuses", "containerStatuses"}) {
    for (const Value container : status[list].items()) {
      const Value state = container["state"];
      const auto finished = instant_of(state["terminated"]["finishedAt"]);
      if (!finished || *finished < start) {
        all_say = all_say && state["waiting"].exists() && !container["lastState"]["terminated"].exists();
        continue;
      }
      end = std::max(end, *finished);
      ran_its_course =
          ran_its_course || list == "containerStatuses" || state["terminated"]["exitCode"].integer().value_or(0) != 0;
    }
  }
  if (ran_its_course && all_say) return {end, Ending::known};
  for (const Value condition : status["conditions"].items()) {
    if (condition["type"].text() == "DisruptionTarget" || condition["type"].text() == "Ready")
      end = std::max(end, instant_of(condition["lastTransitionTime"]).value_or(start));
  }
  return {end, Ending::clipped};
}

/// The pod's labels, without those that only tell the pods of one controller apart.
Symbol labels_of(Value metadata) {
  std::string lines;
  for (const auto& [key, value] : metadata["labels"].members()) {
    if (key.ends_with("-hash") || key.ends_with("-uid") || key.ends_with("/pod-name")) continue;
    lines += respell(key) + "=" + value.scalar() + "\n";
  }
  return Symbol(lines);
}

}  // namespace

void Sightings::put(const RunId& run, Seen seen) {
  Seen& kept = runs_[run];
  if (!kept.end ||
      std::pair(kept.ending == Ending::known, kept.end) < std::pair(seen.ending == Ending::known, seen.end))
    kept = std::move(seen);
}

void Sightings::add(Value object, const PodObject& pod, bool only_unmeasured) {
  const Symbol node(object["spec"]["nodeName"].scalar());
  if (node.empty() || (only_unmeasured && !pod.is_unmeasured && !pod.uses_dra() && pod.witnesses.empty())) return;
  const PodLife life = read_life(object);
  const Demand demand = demand_of(object["spec"]);
  if (!life.since) return;
  std::optional<Instant> end;
  Ending ending = Ending::open;
  if (has_finished(object)) std::tie(end, ending) = end_of(object["status"], *life.since);
  const Value metadata = object["metadata"];
  put({Symbol(metadata["namespace"].scalar()), metadata["name"].scalar(), *life.since},
      {end,
       ending,
       node,
       {demand.of("requests.cpu"), demand.of("requests.memory"),
        pod.is_unmeasured ? pod.asks.claims : claims_of(object["spec"])},
       labels_of(metadata),
       pod.uses_dra(),
       pod.stands_in,
       pod.witnesses});
}

void Sightings::absorb(Sightings& other) {
  for (auto& [run, seen] : other.runs_) put(run, std::move(seen));
}

void Sightings::finish(const Cluster& cluster, const Nodes& nodes, Instant now,
                       const std::function<bool(Symbol node)>& may_have_dra_gpus, Records& records) {
  std::map<std::pair<Symbol, CompactText>, std::vector<Claim>> given;
  for (const Holding& holding : cluster.snapshot.holdings) {
    for (const Placement& placement : holding.placements) {
      std::ranges::copy(placement.claims, std::back_inserter(given[{holding.project, holding.id}]));
    }
  }
  for (auto& [run, seen] : runs_) {
    const auto& [project, name, start] = run;
    const Interval when{start, seen.end ? std::min(*seen.end, now) : distant_future};
    if (when.clip({.end = now}).empty()) continue;
    for (const Witness& witness : seen.witnesses) records.witnesses.emplace_back(witness).when = when;
    if (seen.stands_in) continue;
    const auto node = nodes.find(seen.node);
    const Symbol partition =
        node == nodes.end() || node->second->node.partitions.empty() ? Symbol() : node->second->node.partitions.front();
    if (!seen.end && given.contains({project, name})) seen.request.claims = given.at({project, name});
    const Request* const request = intern(std::move(seen.request));
    records.runs.push_back({{.when = when,
                             .workload = name,
                             .project = project,
                             .partition = partition,
                             .nodes = seen.node,
                             .request = request},
                            {.ending = seen.ending}});
    if (!seen.labels.empty()) records.labels.push_back({project, name.str(), when, seen.labels});
    if (seen.end && seen.uses_dra && may_have_dra_gpus(seen.node)) {
      records.witnesses.push_back(
          {.subject = Symbol(name.view()),
           .source = Symbol("finished pods"),
           .project = project,
           .nodes = seen.node,
           .when = when,
           .advice = Symbol("had a DRA claim and no snapshot saw it running, so its devices are "
                            "unknown; collect more often, and list it in accepted_differences")});
    }
  }
}

}  // namespace gpuacct::kubernetes
