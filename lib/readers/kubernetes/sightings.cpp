#include "sightings.h"

#include <algorithm>

#include "gpuacct/base/time.h"
#include "objects.h"
#include "resources.h"

namespace gpuacct::kubernetes {
namespace {

/// When its last container ended. A pod that was rejected, or lost with its node, does not say.
std::optional<Instant> end_of(Value status) {
  std::optional<Instant> end;
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const Value container : status[list].items()) {
      const auto stamp = parse_timestamp(container["state"]["terminated"]["finishedAt"].text());
      if (stamp) end = std::max<std::optional<Instant>>(end, TimeZone().instant(*stamp));
    }
  }
  return end;
}

/// Less those that only tell the pods of one controller apart.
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
  if (!kept.end) kept = std::move(seen);
}

void Sightings::add(Value pod) {
  const Symbol node(pod["spec"]["nodeName"].scalar());
  if (node.empty()) return;
  const PodLife life = read_life(pod);
  const std::string_view phase = pod["status"]["phase"].text();
  const bool finished = phase == "Succeeded" || phase == "Failed";
  const auto end = finished ? end_of(pod["status"]) : std::nullopt;
  if (!life.since || (finished && !end)) return;
  const Value metadata = pod["metadata"];
  put({Symbol(metadata["namespace"].scalar()), metadata["name"].scalar(), *life.since},
      {end,
       node,
       {life.demand.of("requests.cpu"), life.demand.of("requests.memory"), claims_of(pod["spec"])},
       labels_of(metadata)});
}

void Sightings::absorb(Sightings& other) {
  for (auto& [run, seen] : other.runs_) put(run, std::move(seen));
}

void Sightings::finish(Cluster& cluster, Instant now) {
  std::map<std::pair<Symbol, std::string>, std::vector<Claim>> given;
  for (const Holding& holding : cluster.holdings) {
    for (const Placement& placement : holding.placements) {
      std::ranges::copy(placement.claims, std::back_inserter(given[{holding.project, holding.id}]));
    }
  }
  for (auto& [run, seen] : runs_) {
    const auto& [project, name, start] = run;
    const Interval when{start, std::min(seen.end.value_or(now), now)};
    if (when.empty()) continue;
    if (!seen.end && given.contains({project, name})) seen.request.claims = given.at({project, name});
    if (!seen.end) cluster.unsettled.insert(run);
    cluster.sightings.push_back({.when = when,
                                 .workload = name,
                                 .project = project,
                                 .nodes = seen.node,
                                 .request = intern(std::move(seen.request))});
    if (!seen.labels.empty()) cluster.labels.push_back({project, name, when, seen.labels});
  }
}

}  // namespace gpuacct::kubernetes
