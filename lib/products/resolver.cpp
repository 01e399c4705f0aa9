#include "gpuacct/products/resolver.h"

#include <algorithm>

#include "gpuacct/base/hostlist.h"

namespace gpuacct {
namespace {

bool offers(std::span<const Pool> pools, const Unit& unit) {
  return std::ranges::any_of(pools, [&](const Pool& pool) { return unit.is_met_by(pool.unit); });
}

bool is_labelled(const NodeSpan& span, const Unit& unit) {
  return std::ranges::any_of(span.pools,
                             [&](const Pool& pool) { return unit.is_met_by(pool.unit) && !pool.unit.product.empty(); });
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

Resolver::Timeline Resolver::timeline_of_node(Symbol node, const Unit& unit) const {
  static const Known nothing;
  const Known& known = known_.contains(node) ? known_.at(node) : nothing;
  std::vector<Instant> changes;
  std::vector<const NodeSpan*> labelled;
  std::int64_t last_capacity = 0;
  for (const NodeSpan& span : known.spans) {
    if (last_capacity == 0) last_capacity = capacity_of(span.pools, unit);
    changes.insert(changes.end(), {span.when.start, span.when.end});
    if (is_labelled(span, unit)) labelled.push_back(&span);
  }
  for (const HostEntry* entry : hosts_.matches(cluster_.name, node)) {
    changes.insert(changes.end(), {entry->when.start, entry->when.end});
  }

  Timeline timeline;
  for (const Interval stretch : cut_at({}, changes)) {
    const Instant at = stretch.start;
    Evidence evidence{.table = hosts_.lookup(cluster_.name, node, at)};
    const auto span = std::ranges::upper_bound(known.spans, at, {}, [](const NodeSpan& s) { return s.when.end; });
    if (span != known.spans.end() && span->when.contains(at)) {
      evidence.pools = span->pools;
    } else if (known.standing != nullptr) {
      evidence.pools = known.standing->pools;
    }
    if (const std::int64_t capacity = capacity_of(evidence.pools, unit); capacity > 0) last_capacity = capacity;
    evidence.last_capacity = last_capacity;
    const auto next = std::ranges::upper_bound(labelled, at, {}, [](const NodeSpan* s) { return s->when.end; });
    if (next == labelled.end() || !(*next)->when.contains(at)) {
      if (next != labelled.begin()) evidence.before = next[-1]->pools;
      if (next != labelled.end()) evidence.after = (*next)->pools;
    }
    const Gpu gpu = identify(unit, evidence);
    if (timeline.empty() || timeline.back().gpu != gpu) timeline.push_back({at, gpu});
  }
  return timeline;
}

Resolver::Timeline Resolver::timeline_of_group(const std::vector<std::string>& nodes, const Unit& unit) {
  std::vector<const Timeline*> members;
  std::vector<Instant> changes;
  for (const std::string& name : nodes) {
    const Symbol node(name);
    const auto known = known_.find(node);
    // A job's GPUs are not on those of its nodes that have none of the kind.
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
  shares_until_ = distant_future;
  for (const Claim& claim : claims) {
    const Timeline& steps = timeline(nodes, claim.unit);
    const auto step = step_at(steps, at);
    if (step + 1 != steps.end()) shares_until_ = std::min(shares_until_, step[1].from);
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
    const Interval stretch{rest.start, std::min(rest.end, shares_until_)};
    visit(stretch, shares);
    rest.start = stretch.end;
  }
}

}  // namespace gpuacct
