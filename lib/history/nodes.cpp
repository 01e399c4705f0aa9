#include <algorithm>
#include <set>
#include <unordered_map>

#include "steps.h"

namespace gpuacct::history {
namespace {

/// If two snapshots at most this far apart describe a node alike, the description applies to the time between them too.
constexpr Seconds longest_gap = day + hour;

struct Description {
  NodeOrigin origin;
  Interval when;
  const std::vector<Pool>* pools;
  const Observation* by;

  [[nodiscard]] bool is_configuration() const {
    return origin == NodeOrigin::configuration || origin == NodeOrigin::partial_configuration;
  }
};

/// The times to use for a report's records that have no time of their own.
struct ImpliedTimes {
  IntervalSet covered;
  IntervalSet seen;

  explicit ImpliedTimes(const Report& report) {
    for (const Observation* by : report.by) {
      covered.add(by->covers);
      const bool is_close = !seen.empty() && by->observed - seen.extent().end <= longest_gap;
      seen.add({is_close ? std::min(seen.extent().end, by->observed) : by->observed, by->observed + 1});
    }
  }
};

/// Ranks descriptions that overlap. One from samples wins, then one that names products, then one with a capacity, then
/// the later one.
auto worth(const Description& description) {
  const std::vector<Pool>& pools = *description.pools;
  return std::tuple(description.origin == NodeOrigin::samples,
                    std::ranges::any_of(pools, [](const Pool& p) { return !p.unit.product.empty(); }),
                    std::ranges::any_of(pools, [](const Pool& p) { return p.capacity.has_value(); }),
                    description.by->order(), description.when.start);
}

/// Sorts the descriptions by time, and merges each snapshot or configuration into the previous one if they are alike.
void join_alike(std::vector<Description>& all) {
  std::ranges::sort(all, {}, [](const Description& each) { return std::pair(each.when.start, each.by->order()); });
  std::vector<Description> joined;
  std::optional<std::size_t> previous;
  for (const Description& next : all) {
    if (next.origin == NodeOrigin::samples) {
      joined.push_back(next);
      continue;
    }
    // A node that has never shown GPUs is of no interest, unless it is known to have none.
    if (!previous && next.pools->empty() && next.origin != NodeOrigin::configuration) continue;
    Description* const last = previous ? &joined[*previous] : nullptr;
    if (last != nullptr && last->origin == next.origin && *last->pools == *next.pools &&
        (next.is_configuration() || next.when.start - last->when.end <= longest_gap)) {
      last->when.widen(next.when);
      continue;
    }
    previous = joined.size();
    joined.push_back(next);
  }
  all = std::move(joined);
}

/// A configuration applies until the next one. The first also applies to all earlier time, for lack of anything better.
void stretch_configurations(std::vector<Description>& all) {
  std::optional<Description> before;
  Description* previous = nullptr;
  for (Description& description : all) {
    if (!description.is_configuration()) continue;
    if (previous != nullptr) previous->when.end = description.when.start;
    // Of several that were made at once, the last counts.
    if (!before || before->when.end == description.when.start) {
      before = description;
      before->when = {.end = description.when.start};
    }
    description.when.end = distant_future;
    previous = &description;
  }
  // The assumed time before the first configuration is a separate span, so that it can be told from what was seen.
  if (before) all.insert(all.begin(), *before);
}

void add_descriptions(Symbol name, std::vector<Description>& all, NodeTimeline& timeline) {
  join_alike(all);
  stretch_configurations(all);
  for (const Description& description : all) {
    if (description.origin == NodeOrigin::samples || description.when.empty()) continue;
    Node node{.name = name, .pools = *description.pools};
    if (description.origin == NodeOrigin::snapshot) node.seen = description.when.end - 1;
    timeline.descriptions.emplace_back(description.when.start, std::move(node));
  }

  std::ranges::sort(all, [](const Description& left, const Description& right) { return worth(left) > worth(right); });
  std::vector<Description> parts;
  IntervalSet taken;
  for (const Description& description : all) {
    for (const Interval part : taken.outside(description.when)) parts.emplace_back(description).when = part;
    taken.add(description.when);
  }
  std::ranges::sort(parts, {}, &Description::when);
  std::vector<NodeSpan>& spans = timeline.spans;
  for (const Description& part : parts) {
    if (!spans.empty() && spans.back().when.end == part.when.start && spans.back().when.start != distant_past &&
        spans.back().pools == *part.pools) {
      spans.back().when.end = part.when.end;
    } else {
      spans.push_back({name, part.when, *part.pools});
    }
  }
}

bool shows_portions(const NodeReport& node) {
  return node.origin == NodeOrigin::portions ||
         std::ranges::any_of(node.pools, [](const Pool& pool) { return pool.card_memory_mib > 0; });
}

/// Goes through the spans from the period outwards, and adds the first one that names each unit's product and the first
/// that counts it.
template <typename Spans>
void add_nearest(Spans first, const Spans& last, Instant edge, Interval period, std::vector<const NodeSpan*>& found) {
  std::set<std::tuple<Symbol, Symbol, bool>> known;
  for (; first != last; ++first) {
    const bool is_within = first->when.overlaps(period);
    if (is_within && !first->when.contains(edge)) continue;
    const std::size_t count = known.size();
    for (const Pool& pool : first->pools) {
      if (!pool.unit.product.empty()) known.emplace(pool.unit.resource, pool.unit.type, true);
      if (pool.capacity > 0 && first->pools.size() == 1) known.emplace(pool.unit.resource, pool.unit.type, false);
    }
    // The nearest span is always added, since it shows whether the node existed.
    if (first->when.contains(edge) || known.size() == 0) known.emplace();
    if (!is_within && known.size() > count) found.push_back(&*first);
  }
}

}  // namespace

void add_nodes(Reports reports, Past& past) {
  std::unordered_map<Symbol, std::vector<Description>> nodes;
  for (const Report& report : reports) {
    const ImpliedTimes implied(report);
    for (const NodeReport& node : report.records.nodes) {
      const bool is_sampled = node.origin == NodeOrigin::samples || node.origin == NodeOrigin::portions;
      const IntervalSet own(node.when.value_or(no_time));
      for (const Interval when : (node.when ? own : is_sampled ? implied.covered : implied.seen).intervals()) {
        if (shows_portions(node))
          past.nodes[node.node].portioned.add({when.start - portion_reach, when.end + portion_reach});
        if (node.origin != NodeOrigin::portions)
          nodes[node.node].push_back({node.origin, when, &node.pools, &report.last()});
      }
    }
  }
  for (auto& [name, all] : nodes) add_descriptions(name, all, past.nodes[name]);
  std::erase_if(past.nodes,
                [](const auto& node) { return node.second.spans.empty() && node.second.portioned.empty(); });
}

std::vector<const NodeSpan*> spans_around(const NodeTimeline& node, Interval period) {
  const std::vector<NodeSpan>& spans = node.spans;
  const auto first = std::ranges::upper_bound(spans, period.start, {}, [](const NodeSpan& s) { return s.when.end; });
  const auto last =
      std::ranges::lower_bound(first, spans.end(), period.end, {}, [](const NodeSpan& s) { return s.when.start; });
  std::vector<const NodeSpan*> found;
  add_nearest(std::make_reverse_iterator(first == last ? first : first + 1), spans.rend(), period.start, period, found);
  std::ranges::reverse(found);
  for (auto span = first; span != last; ++span) found.push_back(&*span);
  add_nearest(first == last ? last : last - 1, spans.end(), period.end - 1, period, found);
  return found;
}

const Node* description_at(const NodeTimeline& node, Instant before) {
  if (node.descriptions.empty()) return nullptr;
  const auto next = std::ranges::lower_bound(node.descriptions, before, {}, &std::pair<Instant, Node>::first);
  return &(next == node.descriptions.begin() ? next : std::prev(next))->second;
}

}  // namespace gpuacct::history
