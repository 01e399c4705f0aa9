#include "metrics.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>
#include <span>
#include <unordered_map>

#include "gpuacct/base/text.h"
#include "kubernetes/resources.h"
#include "node_history.h"
#include "sweep.h"

namespace gpuacct::prometheus {
namespace {

using kubernetes::Resource;
using Batches = std::vector<std::vector<RequestSpan>>;
using Spans = std::vector<const RequestSpan*>;

/// Turns the series in force for a pod at one instant into its request.
class Sizer {
 public:
  std::unordered_map<Symbol, std::set<Unit>> requested;  ///< By node.
  std::set<Symbol> unrecognised;
  /// By node, when a pod on it chose its part of a card, as under HAMi.
  std::map<Symbol, IntervalSet> portioned;

  explicit Sizer(const Batches& batches) {
    for (const RequestSpan& span : std::views::join(batches)) {
      const auto [entry, is_new] = resources_.try_emplace(span.resource);
      if (is_new) entry->second = kubernetes::classify(span.resource.str());
      if (entry->second.kind == Resource::Kind::unrecognised) unrecognised.insert(span.resource);
      if (entry->second.kind == Resource::Kind::gpu) requested[span.node].insert(entry->second.unit);
      if (entry->second.kind > Resource::Kind::gpu && entry->second.kind < Resource::Kind::unrecognised)
        portioned[span.node].add(span.when);
    }
  }

  const Request* size(const Spans& spans) {
    key_.clear();
    for (const RequestSpan* span : spans) {
      key_.insert(key_.end(), {span->container.id(), span->resource.id(), span->amount.id(), span->product.id(),
                               span->init ? 1U : 0U});
    }
    const auto [entry, is_new] = known_.try_emplace(key_);
    if (is_new) entry->second = intern(work_out(spans));
    return entry->second;
  }

 private:
  /// Two series for one container and resource are one fact, never two. Amounts were printed from floats.
  [[nodiscard]] Request work_out(const Spans& spans) const {
    std::map<std::pair<bool, Symbol>, std::map<Symbol, Fraction>> containers;
    Symbol product;
    for (const RequestSpan* span : spans) {
      Fraction& amount = containers[{span->init, span->container}][span->resource];
      amount = std::max(amount, Fraction::parse(span->amount.str()).value_or(0).rounded(6));
      product = std::max(product, span->product);
    }
    Request request;
    std::map<std::pair<Unit, std::optional<Portion>>, Fraction> units;
    // The containers add up; then an init container raises the total if it asks for more.
    for (const auto& [container, amounts] : containers) {
      const auto take = [init = container.first](Fraction& total, const Fraction& amount) {
        total = init ? std::max(total, amount) : total + amount;
      };
      kubernetes::Ask ask;
      for (const auto& [resource, amount] : amounts) {
        if (resource.str() == "cpu") take(request.cpus, amount);
        if (resource.str() == "memory") take(request.memory, amount.ceil());
        ask.add(resources_.at(resource), amount);
      }
      const auto portion = ask.portion();
      for (const auto& [unit, amount] : ask.units()) take(units[{unit, portion}], amount);
    }
    for (const auto& [kind, amount] : units)
      request.claims.push_back({labelled(kind.first, product), amount, kind.second});
    return request;
  }

  /// With the product that the series carries. How its cards are shared is left to the node's fuller labels.
  static Unit labelled(Unit unit, Symbol product) {
    if (product.empty() || !unit.product.empty()) return unit;
    kubernetes::Labels labels;
    labels.set("nvidia_com_gpu_product", product.str());
    std::vector<Pool> pools{{.unit = unit}};
    kubernetes::apply_labels(labels, pools);
    unit = pools.front().unit;
    unit.cut.sharing_stated = false;
    return unit;
  }

  struct KeyHash {
    std::size_t operator()(const std::vector<std::uint32_t>& key) const {
      std::size_t hash = 0;
      for (const std::uint32_t part : key) hash = hash_of(hash, part);
      return hash;
    }
  };

  std::unordered_map<Symbol, Resource> resources_;

  std::vector<std::uint32_t> key_;
  std::unordered_map<std::vector<std::uint32_t>, const Request*, KeyHash> known_;
};

/// What tells apart the pods of one name.
auto pod_of(const RequestSpan& span) { return std::tuple(span.space.id(), span.uid.id(), span.node.id(), span.origin); }

auto series_of(const RequestSpan& span) {
  return std::tuple_cat(pod_of(span), std::tuple(span.resource.id(), span.container.id(), span.amount.id(),
                                                 span.product.id(), span.init));
}

/// Calls `visit` with a copy of the spans of each pod name. A counting sort keeps the time linear in their number.
template <typename Visit>
void each_pod_name(const Batches& batches, const Visit& visit) {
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

/// kube-state-metrics goes on reporting the requests of a pod that has finished.
IntervalSet active_time(const Phases& active, const RequestSpan& span) {
  IntervalSet time;
  for (auto it = active.lower_bound({span.space, span.pod, {}}); it != active.end(); ++it) {
    const auto& [space, pod, uid] = it->first;
    if (space != span.space || pod != span.pod) break;
    if (uid == span.uid || uid.empty() || span.uid.empty()) time.add(it->second);
  }
  return time;
}

/// Adds the records of one pod on one node, for the time that is in `counted`.
void add_pod(Spans& spans, const IntervalSet& counted, Sizer& sizer, std::vector<Usage>& usage) {
  const std::size_t first = usage.size();
  sweep(spans, [&](Interval when, const Spans& current) {
    const Request* const request = sizer.size(current);
    const RequestSpan& pod = *current.front();
    for (const Interval part : counted.inside(when)) {
      if (usage.size() > first && usage.back().request == request && usage.back().when.end == part.start) {
        usage.back().when.end = part.end;
      } else {
        usage.push_back(
            {.when = part, .workload = pod.pod.str(), .project = pod.space, .nodes = pod.node, .request = request});
      }
    }
  });
}

void add_nodes(const std::map<Symbol, std::vector<NodeFact>>& nodes, Sizer& sizer, const IntervalSet& covered,
               Instant now, Batch& batch) {
  std::vector<NodeSpan> spans;
  for (const auto& [node, facts] : nodes) add_node_history(node, facts, sizer.requested[node], spans);
  if (spans.empty() && sizer.portioned.empty()) return;
  auto& [observation, records] = batch.add(Observation::Kind::nodes, now, false);
  observation.rank = 1;  // Apart from the nodes of a snapshot.
  observation.covers = covered;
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

void Metrics::absorb(Draft& other) {
  auto& more = dynamic_cast<Metrics&>(other);
  std::ranges::move(more.requests, std::back_inserter(requests));
  for (auto& [node, facts] : more.nodes) std::ranges::move(facts, std::back_inserter(nodes[node]));
  for (const auto& [pod, time] : more.active) active[pod].add(time);
  phases_covered.add(more.phases_covered);
  std::ranges::move(more.labels, std::back_inserter(labels));
  for (std::size_t origin = 0; origin < origins; ++origin) covered.at(origin).add(more.covered.at(origin));
  parts |= more.parts;
  needs_phases = needs_phases || more.needs_phases;
  may_need_phases = may_need_phases || more.may_need_phases;
}

void Metrics::finish(Cluster& cluster, Batch& batch, const ReadOptions& options) {
  Notes& notes = cluster.topics.notes(Topic::history);
  const bool has_phases = !phases_covered.empty();
  if (has_phases) covered.back() = covered.back().intersection(phases_covered);

  // Each kind of history counts for the time that no kind before it covers.
  std::array<IntervalSet, origins> counted;
  IntervalSet all;
  for (std::size_t origin = 0; origin < origins; ++origin) {
    counted.at(origin) = IntervalSet(Interval()).without(all);
    covered.at(origin) = covered.at(origin).without(all);
    all.add(covered.at(origin));
  }
  if (needs_phases && !has_phases && !covered.back().empty()) {
    notes.incomplete(
        {"no-pod-phases", cluster.name},
        "{}: kube_pod_container_resource_requests also lists finished pods, and they are counted here; add "
        "the reply for kube_pod_status_phase",
        cluster.name.str());
  } else if (may_need_phases && !has_phases && !covered.back().empty()) {
    notes.warn(
        {"no-pod-phases", cluster.name},
        "{}: the containers' requests have lost their metric's name; unless the query left out finished pods, they are "
        "counted, so add the reply for kube_pod_status_phase",
        cluster.name.str());
  }

  Sizer sizer(requests);
  std::array<std::vector<Usage>, origins> usage;
  Spans pod;
  each_pod_name(requests, [&](std::vector<RequestSpan>& spans) {
    join_continued(spans);
    for (auto span = spans.begin(); span != spans.end(); ++span) {
      pod.push_back(&*span);
      if (span + 1 != spans.end() && pod_of(span[1]) == pod_of(*span)) continue;
      const auto origin = static_cast<std::size_t>(span->origin);
      const IntervalSet& time = counted.at(origin);
      if (span->origin == Origin::state_metrics && has_phases) {
        add_pod(pod, active_time(active, *span).intersection(time), sizer, usage.at(origin));
      } else {
        add_pod(pod, time, sizer, usage.at(origin));
      }
      pod.clear();
    }
  });
  for (std::size_t origin = 0; origin < origins; ++origin) {
    if (covered.at(origin).empty() && usage.at(origin).empty()) continue;
    auto& [observation, records] = batch.add(Observation::Kind::samples, options.now, false);
    observation.rank = static_cast<int>(origin);
    observation.covers = covered.at(origin);
    if (parts.any()) observation.parts = parts;
    records.runs = {std::move(usage.at(origin)), {.ending = Ending::clipped}};
  }
  add_nodes(nodes, sizer, all, options.now, batch);
  if (!labels.empty())
    batch.add(Observation::Kind::labels, options.now, false).records.labels = joined(std::move(labels));
  for (const Symbol resource : sizer.unrecognised) {
    notes.incomplete({"unknown-resource", cluster.name},
                     "{}: pods held {}, which looks like a GPU but is not one that gpuacct knows, so it is not counted",
                     cluster.name.str(), quote(resource.str()));
  }
}

}  // namespace gpuacct::prometheus
