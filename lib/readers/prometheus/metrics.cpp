#include "metrics.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>
#include <unordered_map>
#include <utility>

#include "coverage.h"
#include "gpuacct/model/unplaced.h"
#include "kubernetes/layers.h"
#include "node_history.h"
#include "sizer.h"
#include "sweep.h"
#include "unread.h"

namespace gpuacct::prometheus {
namespace {

/// What tells apart the pods of one name.
auto pod_of(const RequestSpan& span) { return std::tuple(span.space.id(), span.uid.id(), span.node.id(), span.origin); }

auto series_of(const RequestSpan& span) {
  return std::tuple_cat(pod_of(span), std::tuple(span.resource.id(), span.container.id(), span.amount.id(),
                                                 span.product.id(), span.role, span.input_lacks_nodes));
}

/// Calls `visit` with a copy of the spans of each pod name. A counting sort keeps the time linear in their number.
template <typename Visit>
void each_pod_name(const RequestsByInput& batches, const Visit& visit) {
  std::vector<std::size_t> places;
  for (const RequestSpan& span : std::views::join(batches)) {
    if (span.pod.id() + std::size_t{1} >= places.size()) places.resize(2 * std::size_t{span.pod.id()} + 2);
    ++places[span.pod.id() + 1];
  }
  std::partial_sum(places.begin(), places.end(), places.begin());
  Spans sorted(places.empty() ? 0 : places.back());
  for (const RequestSpan& span : std::views::join(batches)) sorted[places[span.pod.id()]++] = &span;

  std::vector<RequestSpan> spans;
  std::size_t next = 0;
  for (const std::size_t end : places) {
    for (spans.clear(); next < end; ++next) spans.push_back(*sorted[next]);
    if (!spans.empty()) visit(spans);
  }
}

/// Orders the spans of one name pod by pod, and joins those that continue each other from file to file.
void join_continued(std::vector<RequestSpan>& spans) {
  std::ranges::sort(spans, {}, [](const RequestSpan& span) { return std::pair(series_of(span), span.when.start); });
  std::size_t kept = 0;
  for (const RequestSpan& span : spans) {
    if (kept > 0 && series_of(spans[kept - 1]) == series_of(span) && span.when.start <= spans[kept - 1].when.end) {
      spans[kept - 1].when.end = std::max(spans[kept - 1].when.end, span.when.end);
    } else {
      spans[kept++] = span;
    }
  }
  spans.resize(kept);
}

/// Tells a pod's sidecars from its other init containers, where the metrics do.
void settle_role(const Metrics& metrics, RequestSpan& span) {
  const auto known = metrics.roles.find({span.space, span.pod, span.container});
  if (known == metrics.roles.end()) return;
  std::set<Role> roles;
  for (const auto& [uid, role] : known->second) {
    if (uid == span.uid || uid.empty() || span.uid.empty()) roles.insert(role);
  }
  if (roles.size() == 1) span.role = *roles.begin();
}

/// Makes the records of usage, pod by pod.
class Recorder {
 public:
  std::array<IntervalSet, origins> counted;  ///< The time for which each kind of history counts.
  std::array<std::vector<Usage>, origins> usage;

  Recorder(const Metrics& metrics, Sizer& sizer, Sightings& sightings)
      : metrics_(metrics), sizer_(sizer), sightings_(sightings) {
    for (const auto& [node, facts] : metrics.nodes) {
      for (const NodeFact& fact : facts) {
        const Symbol partition = fact.labels ? kubernetes::partition_of(*fact.labels) : Symbol();
        if (!partition.empty()) partitions_[node][fact.when.start] = partition;
      }
    }
  }

  /// All the spans of one pod name.
  void add_namesakes(std::vector<RequestSpan>& spans) {
    for (RequestSpan& span : spans) {
      if (span.role == Role::init_or_sidecar) settle_role(metrics_, span);
    }
    join_continued(spans);
    for (auto span = spans.begin(); span != spans.end(); ++span) {
      const IntervalSet& time = counted.at(static_cast<std::size_t>(span->origin));
      if (span->node.empty()) {
        check_waiting(*span, spans, metrics_, time, sightings_);
        continue;
      }
      pod_.push_back(&*span);
      if (span + 1 != spans.end() && pod_of(span[1]) == pod_of(*span)) continue;
      if (span->origin == Origin::state_metrics) {
        add_containers(time);
      } else {
        add_pod(time, time);
      }
      pod_.clear();
    }
  }

 private:
  /// kube-state-metrics goes on reporting the requests of a pod that has finished.
  void add_containers(const IntervalSet& time) {
    const RequestSpan& pod = *pod_.front();
    const Phases& phases = metrics_.phases;
    if (phases.sampled.empty()) {
      static const Witness unnamed = unread("containers without phases", "pod requests",
                                            "are counted even after their pods have finished; add the reply for "
                                            "kube_pod_status_phase, or if the query left finished pods out, list this "
                                            "in accepted_differences");
      if (metrics_.may_need_phases && !metrics_.needs_phases) witness_pod(unnamed, time);
      add_pod(time, time);
    } else if (const auto own = phases.of(pod.space, pod.pod, pod.uid)) {
      add_pod(own->active.intersection(time), own->running);
    } else if (phases.has_every_pod) {
      static const Witness missing =
          unread(unplaced::without_phases, "pod requests",
                 "are not counted, since nothing says when they ran; ask for kube_pod_status_phase of all pods");
      witness_pod(missing, time.intersection(phases.sampled));
    }
  }

  void witness_pod(const Witness& what, const IntervalSet& time) {
    IntervalSet life;
    for (const RequestSpan* span : pod_) life.add(span->when);
    sightings_.add(what, pod_.front()->space, pod_.front()->node, life.intersection(time));
  }

  /// Adds the records of one pod on one node, for `time`. Its init containers are described only once it is `running`.
  void add_pod(const IntervalSet& time, const IntervalSet& running) {
    std::vector<Usage>& records = usage.at(static_cast<std::size_t>(pod_.front()->origin));
    const std::size_t first = records.size();
    const RequestSpan& any = *pod_.front();
    if (const auto witness = kubernetes::witness_of({any.space, any.pod, any.node})) {
      IntervalSet life;
      for (const RequestSpan* span : pod_) life.add(span->when);
      sightings_.add(*witness, witness->project, any.node, life.intersection(time));
      if (witness->kind == Witness::Kind::unmeasured) return;
    }
    sweep(pod_, [&](Interval when, const Spans& current) {
      const auto& [request, left_out, at_least] = sizer_.size(current);
      const RequestSpan& pod = *current.front();
      for (const Interval part : time.inside(when)) {
        for (const Witness& what : left_out) sightings_.add(what, pod.space, pod.node, IntervalSet(part));
        if (at_least) sightings_.add(*at_least, pod.space, pod.node, IntervalSet(part).intersection(running));
        if (records.size() > first && records.back().request == request && records.back().when.end == part.start) {
          records.back().when.end = part.end;
        } else {
          records.push_back({.when = part,
                             .workload = pod.pod.str(),
                             .project = pod.space,
                             .partition = partition_at(pod.node, part.start),
                             .nodes = pod.node,
                             .request = request});
        }
      }
    });
  }

  /// A machine is bought in one way, but another may get its name.
  [[nodiscard]] Symbol partition_at(Symbol node, Instant at) const {
    const auto known = partitions_.find(node);
    if (known == partitions_.end()) return {};
    const auto next = known->second.upper_bound(at);
    return (next == known->second.begin() ? next : std::prev(next))->second;
  }

  std::unordered_map<Symbol, std::map<Instant, Symbol>> partitions_;
  const Metrics& metrics_;
  Sizer& sizer_;
  Sightings& sightings_;
  Spans pod_;
};

void add_nodes(const Metrics& metrics, Sizer& sizer, const IntervalSet& covered, Instant now, Batch& batch) {
  std::vector<NodeSpan> spans;
  for (const auto& [node, facts] : metrics.nodes) add_node_history(node, facts, sizer.requested[node], spans);
  if (spans.empty() && sizer.portioned.empty() && metrics.machines.empty()) return;
  auto& [observation, records] = batch.add(Observation::Kind::nodes, now, false);
  observation.rank = 1;  // Apart from the nodes of a snapshot.
  observation.covers = covered;
  records.witnesses.assign(metrics.machines.begin(), metrics.machines.end());
  const auto own_time = [&](Interval when) {
    return covered == IntervalSet(when) ? std::nullopt : std::optional(when);
  };
  for (NodeSpan& span : spans)
    records.nodes.push_back({span.node, NodeOrigin::samples, own_time(span.when), std::move(span.pools)});
  for (const auto& [node, time] : sizer.portioned) {
    for (const Interval when : time.intervals()) records.nodes.push_back({node, NodeOrigin::portions, own_time(when)});
  }
}

}  // namespace

std::optional<PodPhases> Phases::of(Symbol space, Symbol pod, Symbol uid) const {
  std::optional<PodPhases> found;
  for (auto it = pods.lower_bound({space, pod, {}}); it != pods.end(); ++it) {
    const auto& [its_space, its_pod, its_uid] = it->first;
    if (its_space != space || its_pod != pod) break;
    if (its_uid != uid && !its_uid.empty() && !uid.empty()) continue;
    if (!found) found.emplace();
    found->active.add(it->second.active);
    found->running.add(it->second.running);
  }
  return found;
}

void Metrics::absorb(Draft& other) {
  auto& more = dynamic_cast<Metrics&>(other);
  std::ranges::move(more.requests, std::back_inserter(requests));
  for (auto& [node, facts] : more.nodes) std::ranges::move(facts, std::back_inserter(nodes[node]));
  std::ranges::move(more.labels, std::back_inserter(labels));
  for (const auto& [pod, time] : more.phases.pods) {
    PodPhases& own = phases.pods[pod];
    own.active.add(time.active);
    own.running.add(time.running);
  }
  phases.claimed.add(more.phases.claimed);
  phases.sampled.add(more.phases.sampled);
  phases.has_every_pod = phases.has_every_pod || more.phases.has_every_pod;
  for (const auto& [container, by_uid] : more.roles) {
    for (const auto& [uid, role] : by_uid) add_role(container, uid, role);
  }
  std::ranges::move(more.hints, std::back_inserter(hints));
  std::ranges::move(more.unread, std::back_inserter(unread));
  machines.merge(more.machines);
  for (std::size_t origin = 0; origin < origins; ++origin) {
    OriginTime& time = times.at(origin);
    time.claimed.add(more.times.at(origin).claimed);
    for (std::size_t part = 0; part < time.sampled.size(); ++part)
      time.sampled.at(part).add(more.times.at(origin).sampled.at(part));
  }
  alive.add(more.alive);
  longest_step = std::max(longest_step, more.longest_step);
  parts |= more.parts;
  needs_phases = needs_phases || more.needs_phases;
  may_need_phases = may_need_phases || more.may_need_phases;
}

void Metrics::add_role(const Container& container, Symbol uid, Role role) {
  Role& known = roles[container].try_emplace(uid, role).first->second;
  // An exporter from before sidecars says nothing of them.
  if (role == Role::sidecar) known = role;
}

void Metrics::finish(Cluster& cluster, Batch& batch, const ReadOptions& options) {
  for (std::vector<RequestSpan>& input : requests) {
    if (!std::ranges::all_of(input, &Symbol::empty, &RequestSpan::node)) continue;
    for (RequestSpan& span : input) span.input_lacks_nodes = true;
  }
  Sizer sizer(requests);
  Sightings sightings;
  Recorder recorder(*this, sizer, sightings);

  // Each kind of history counts for the time that no kind before it covers.
  std::array<IntervalSet, origins> covered;
  IntervalSet all;
  for (std::size_t origin = 0; origin < origins; ++origin) {
    recorder.counted.at(origin) = IntervalSet(Interval()).without(all);
    covered.at(origin) = covered_time(*this, static_cast<Origin>(origin)).without(all);
    all.add(covered.at(origin));
  }
  if (needs_phases && phases.sampled.empty() && !covered.back().empty()) {
    cluster.topics.notes(Topic::history)
        .incomplete({"no-pod-phases", cluster.name},
                    "{}: kube_pod_container_resource_requests also lists finished pods, and they are counted here; add "
                    "the reply for kube_pod_status_phase",
                    cluster.name.str());
  }

  each_pod_name(requests, [&](std::vector<RequestSpan>& spans) { recorder.add_namesakes(spans); });
  for (std::size_t origin = 0; origin < origins; ++origin) {
    if (covered.at(origin).empty() && recorder.usage.at(origin).empty()) continue;
    auto& [observation, records] = batch.add(Observation::Kind::samples, options.now, false);
    observation.rank = static_cast<int>(origin);
    observation.covers = covered.at(origin);
    if (parts.any()) observation.parts = parts;
    records.runs = {std::move(recorder.usage.at(origin)), {.ending = Ending::clipped}};
  }
  add_nodes(*this, sizer, all, options.now, batch);
  for (const LabelSpan& span : labels) {
    if (const auto witness = kubernetes::witness_of({span.project, Symbol(span.workload), {}, span.labels.str()}))
      sightings.add(*witness, span.project, {}, IntervalSet(span.when));
  }
  if (!labels.empty())
    batch.add(Observation::Kind::labels, options.now, false).records.labels = joined(std::move(labels));
  check_hints(*this, sightings);
  check_memory_units(*this, sightings);
  check_other_devices(*this, sizer.requested, sightings);
  for (Witness what : unread) {
    const IntervalSet time(std::exchange(what.when, {}));
    sightings.add(what, what.project, what.nodes, time);
  }
  sightings.add_to(batch, options.now);
}

}  // namespace gpuacct::prometheus
