#include "unread.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_set>
#include "gpuacct/model/unplaced.h"
#include "kubernetes/resources.h"

namespace gpuacct::prometheus {

Witness unread(std::string_view subject, std::string_view source, std::string_view advice) {
  return {
      .kind = Witness::Kind::unread, .subject = Symbol(subject), .source = Symbol(source), .advice = Symbol(advice)};
}

void Sightings::add(Witness what, Symbol project, Symbol node, const IntervalSet& time) {
  if (time.empty()) return;
  what.project = project;
  what.nodes = node;
  times_[what].add(time);
}

void Sightings::add_to(Batch& batch, Instant now) const {
  if (times_.empty()) return;
  auto& [observation, records] = batch.add(Observation::Kind::witnesses, now, false);
  for (const auto& [what, time] : times_) {
    observation.covers.add(time);
    for (const Interval when : time.intervals()) records.witnesses.emplace_back(what).when = when;
  }
}

void check_waiting(const RequestSpan& span, std::span<const RequestSpan> namesakes, const Metrics& metrics,
                   const IntervalSet& counted, Sightings& sightings) {
  const IntervalSet own = IntervalSet(span.when).intersection(counted);
  IntervalSet ran = metrics.phases.of(span.space, span.pod, span.uid).value_or(PodPhases()).running;
  if (span.input_lacks_nodes) ran.add(own.without(metrics.phases.sampled));
  IntervalSet placed;
  for (const RequestSpan& other : namesakes) {
    if (other.node.empty() || other.space != span.space || other.uid != span.uid || other.origin != span.origin)
      continue;
    ran.add(other.when);
    if (other.resource != span.resource || other.container != span.container) continue;
    // Exporters are scraped at different moments, so they can differ on the step in which a pod gets its node.
    placed.add({other.when.start - (span.input_lacks_nodes ? 0 : metrics.longest_step), other.when.end});
  }
  static const Witness what = unread(unplaced::without_node, "pod requests",
                                     "are not counted, and their pods ran or may have; keep the label node in the "
                                     "query, or show with kube_pod_status_phase that the pods were waiting");
  sightings.add(what, span.space, {}, own.intersection(ran).without(placed));
}

void check_hints(const Metrics& metrics, Sightings& sightings) {
  if (metrics.hints.empty()) return;
  std::set<std::pair<Symbol, Symbol>> holders;
  for (const RequestSpan& span : std::views::join(metrics.requests)) {
    if (span.part == RequestPart::gpus) holders.emplace(span.space, span.pod);
  }
  for (const Hint& hint : metrics.hints) {
    if (!hint.is_claim && holders.contains({hint.space, hint.pod})) continue;
    const IntervalSet running = metrics.phases.of(hint.space, hint.pod, hint.uid).value_or(PodPhases()).running;
    const IntervalSet time = IntervalSet(hint.when).without(metrics.phases.sampled.without(running));
    const Witness what = hint.is_claim
                             ? Witness{.kind = Witness::Kind::unmeasured,
                                       .subject = hint.subject,
                                       .source = Symbol("kube_pod_resourceclaim_info")}
                             : unread(hint.subject.str(), "series",
                                      "gives GPUs to pods that have no request for any, and is not counted; add their "
                                      "kube_pod_resource_request or kube_pod_container_resource_requests");
    sightings.add(what, hint.space, hint.node, time);
  }
}

void check_other_devices(const Metrics& metrics, const std::unordered_map<Symbol, std::set<Unit>>& requested,
                         Sightings& sightings) {
  std::unordered_set<Symbol> nodes;
  const auto offers_gpus = [](const NodeFact& fact) { return fact.capacity > 0; };
  const auto shows_gpus = [](const NodeFact& fact) { return fact.labels && kubernetes::shows_gpus(*fact.labels); };
  for (const auto& [node, facts] : metrics.nodes) {
    const auto held = requested.find(node);
    if (held != requested.end() && !held->second.empty()) continue;
    if (std::ranges::none_of(facts, offers_gpus) && std::ranges::any_of(facts, shows_gpus)) nodes.insert(node);
  }
  if (nodes.empty()) return;
  for (const RequestSpan& span : std::views::join(metrics.requests)) {
    if (span.part != RequestPart::gpus || !nodes.contains(span.node) ||
        !kubernetes::may_be_any_device(span.resource.str()))
      continue;
    sightings.add(unread(span.resource.str(), "pod requests", kubernetes::hidden_gpus_advice), span.space, span.node,
                  IntervalSet(span.when));
  }
}

void check_memory_units(const Metrics& metrics, Sightings& sightings) {
  const auto is_memory = [](Symbol name) {
    return kubernetes::classify(name.str()).kind == kubernetes::Resource::Kind::memory_mib;
  };
  std::unordered_set<Symbol> nodes;
  for (const auto& [node, facts] : metrics.nodes) {
    std::int64_t offered = 0;
    for (const NodeFact& fact : facts) {
      if (!fact.labels && fact.capacity > offered && is_memory(fact.resource)) offered = fact.capacity;
    }
    const auto has_far_more = [&](const NodeFact& fact) {
      return fact.labels && fact.labels->count("nvidia_com_gpu_count").value_or(0) *
                                    kubernetes::mib_in(fact.labels->text("nvidia_com_gpu_memory")) >=
                                2 * offered;
    };
    if (offered > 0 && std::ranges::any_of(facts, has_far_more)) nodes.insert(node);
  }
  if (nodes.empty()) return;
  for (const RequestSpan& span : std::views::join(metrics.requests)) {
    if (span.part != RequestPart::gpus || !nodes.contains(span.node) || !is_memory(span.resource)) continue;
    sightings.add(unread(span.resource.str(), "node capacity",
                         "is half of the cards' memory or less, so its unit may not be MiB and the parts billed too "
                         "small; bill from snapshots, or if it is MiB, list it in accepted_differences"),
                  span.space, span.node, IntervalSet(span.when));
  }
}

}  // namespace gpuacct::prometheus
