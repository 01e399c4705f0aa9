#include "gpuacct/products/resolver.h"

#include <algorithm>

#include "gpuacct/base/hostlist.h"

namespace gpuacct {
namespace {

bool offers(std::span<const Pool> pools, const Unit& unit) {
  return std::ranges::any_of(pools, [&](const Pool& pool) { return unit.is_met_by(pool.unit); });
}

/// The spans in which the node's labels name the unit's product. If any have labels that also say how the cards are
/// divided, only those count, since a cloud provider's labels stay when those are lost.
std::vector<const NodeSpan*> labelled_spans(const std::vector<NodeSpan>& spans, const Unit& unit) {
  std::vector<const NodeSpan*> named;
  std::vector<const NodeSpan*> sized;
  for (const NodeSpan& span : spans) {
    const auto pool = std::ranges::find_if(
        span.pools, [&](const Pool& each) { return unit.is_met_by(each.unit) && !each.unit.product.empty(); });
    if (pool == span.pools.end()) continue;
    named.push_back(&span);
    if (pool->unit.cut.mig_stated || pool->unit.cut.sharing_stated) sized.push_back(&span);
  }
  return sized.empty() ? named : sized;
}

std::int64_t capacity_of(std::span<const Pool> pools, const Unit& unit) {
  return pools.size() == 1 && offers(pools, unit) ? pools.front().capacity.value_or(0) : 0;
}

}  // namespace

Resolver::Resolver(const Cluster& cluster, const HostTable& hosts) : cluster_(cluster), hosts_(hosts) {
  for (const NodeSpan& span : cluster.history.nodes) known_[span.node].spans.push_back(span);
  for (const Node& node : cluster.snapshot.nodes) {
    Known& known = known_[node.name];
    if (!node.seen) {
      known.standing = &node;
    } else if (std::ranges::none_of(known.spans,
                                    [&](const NodeSpan& span) { return span.when.contains(*node.seen); })) {
      known.spans.push_back({node.name, {*node.seen, *node.seen + 1}, node.pools});
    }
  }
  for (auto& [name, known] : known_) std::ranges::sort(known.spans, {}, &NodeSpan::when);
}

Resolver Resolver::of_present(const Cluster& cluster, const HostTable& hosts) {
  Resolver resolver(cluster, hosts);
  for (const Node& node : cluster.snapshot.nodes) resolver.known_[node.name] = {.standing = &node};
  return resolver;
}

void Resolver::each_evidence(Symbol node, const Unit& unit,
                             const std::function<void(Interval, const Evidence&)>& visit) const {
  static const Known nothing;
  const Known& known = known_.contains(node) ? known_.at(node) : nothing;
  const std::vector<const NodeSpan*> labelled = labelled_spans(known.spans, unit);
  std::vector<Instant> changes;
  std::int64_t last_capacity = 0;
  std::int64_t greatest_capacity = 0;
  for (const NodeSpan& span : known.spans) {
    if (last_capacity == 0) last_capacity = capacity_of(span.pools, unit);
    changes.insert(changes.end(), {span.when.start, span.when.end});
  }
  for (const HostEntry* entry : hosts_.matches(cluster_.name, node)) {
    changes.insert(changes.end(), {entry->when.start, entry->when.end});
  }
  const auto weighed_in_its_time = [&](const NodeSpan& span) {
    Rulings unused;
    return weigh(span.pools, hosts_.lookup(cluster_.name, node, span.when.start), unused);
  };

  for (const Interval stretch : cut_at({}, changes)) {
    const Instant at = stretch.start;
    Evidence evidence{.table = hosts_.lookup(cluster_.name, node, at)};
    const auto span = std::ranges::upper_bound(known.spans, at, {}, [](const NodeSpan& s) { return s.when.end; });
    std::span<const Pool> seen;
    if (span != known.spans.end() && span->when.contains(at)) {
      seen = span->pools;
      evidence.is_undated = span->when.start == distant_past;
    } else if (known.standing != nullptr) {
      seen = known.standing->pools;
      evidence.is_undated = true;
    }
    if (const std::int64_t capacity = capacity_of(seen, unit); capacity > 0) last_capacity = capacity;
    evidence.last_capacity = last_capacity;
    evidence.greatest_capacity = greatest_capacity = std::max(greatest_capacity, last_capacity);
    const std::vector<Pool> pools = weigh(seen, evidence.table, evidence.rulings);
    std::vector<Pool> before;
    std::vector<Pool> after;
    const auto next = std::ranges::upper_bound(labelled, at, {}, [](const NodeSpan* s) { return s->when.end; });
    if (next == labelled.end() || !(*next)->when.contains(at)) {
      if (next != labelled.begin()) before = weighed_in_its_time(*next[-1]);
      if (next != labelled.end()) after = weighed_in_its_time(**next);
    }
    evidence.pools = pools;
    evidence.before = before;
    evidence.after = after;
    visit(stretch, evidence);
  }
}

Resolver::Timeline Resolver::timeline_of_node(Symbol node, const Unit& unit) const {
  Timeline timeline;
  each_evidence(node, unit, [&](Interval stretch, const Evidence& evidence) {
    const Gpu gpu = identify(unit, evidence);
    if (timeline.empty() || timeline.back().gpu != gpu) timeline.push_back({stretch.start, gpu});
  });
  return timeline;
}

Resolver::Timeline Resolver::timeline_of_group(const std::vector<std::string>& nodes, const Unit& unit) {
  std::vector<const Timeline*> members;
  std::vector<Instant> changes;
  for (const std::string& name : nodes) {
    const Symbol node(name);
    const auto known = known_.find(node);
    // Skip the job's nodes that have no GPUs of this kind.
    if (known != known_.end() && known->second.standing != nullptr && !offers(known->second.standing->pools, unit))
      continue;
    members.push_back(&timeline(node, unit));
    for (const Step& step : *members.back()) changes.push_back(step.from);
  }
  if (members.empty()) return timeline_of_node({}, unit);
  Timeline joint;
  for (const Interval stretch : cut_at({}, changes)) {
    Gpu gpu = step_at(*members.front(), stretch.start)->gpu;
    for (const Timeline* member : members) {
      if (const Gpu& other = step_at(*member, stretch.start)->gpu; other != gpu) gpu = either(gpu, other);
    }
    joint.push_back({stretch.start, gpu});
  }
  return joint;
}

const Resolver::Timeline& Resolver::timeline(Symbol nodes, const Unit& unit) {
  auto& known = timelines_[nodes];
  for (const auto& [other, steps] : known) {
    if (other == unit) return steps;
  }
  const bool is_list = nodes.str().find_first_of("[,") != std::string::npos;
  Timeline made = is_list ? timeline_of_group(expand_hostlist(nodes.str()), unit) : timeline_of_node(nodes, unit);
  return known.emplace_front(unit, std::move(made)).second;
}

Resolver::Timeline::const_iterator Resolver::step_at(const Timeline& timeline, Instant at) {
  return std::ranges::upper_bound(timeline.begin() + 1, timeline.end(), at, {}, &Step::from) - 1;
}

std::span<const Share> Resolver::resolve(Symbol nodes, std::span<const Claim> claims, Instant at) {
  shares_.clear();
  shares_hold_ = {};
  for (const Claim& claim : claims) {
    const Timeline& steps = timeline(nodes, claim.unit);
    const auto step = step_at(steps, at);
    shares_hold_ = shares_hold_.clip({step->from, step + 1 != steps.end() ? step[1].from : distant_future});
    shares_.push_back({claim.portion ? step->gpu.with(*claim.portion) : step->gpu, claim.units});
    const Gpu& gpu = shares_.back().gpu;
    const auto same = std::ranges::find_if(shares_.begin(), shares_.end() - 1,
                                           [&](const Share& share) { return share.gpu.is_like(gpu); });
    if (same == shares_.end() - 1) continue;
    same->units += claim.units;
    same->gpu.source = std::max(same->gpu.source, gpu.source);
    shares_.pop_back();
  }
  return shares_;
}

void Resolver::each_stretch(const Usage& usage, Interval period,
                            const std::function<void(Interval, std::span<const Share>)>& visit) {
  for (Interval rest = usage.when.clip(period); !rest.empty();) {
    const auto shares = resolve(usage.nodes, usage.request->claims, rest.start);
    const Interval stretch{rest.start, std::min(rest.end, shares_hold_.end)};
    visit(stretch, shares);
    rest.start = stretch.end;
  }
}

}  // namespace gpuacct
