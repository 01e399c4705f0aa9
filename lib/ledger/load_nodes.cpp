#include <algorithm>
#include <tuple>

#include "gpuacct/ledger/encoding.h"
#include "stored_cluster.h"
#include "stored_values.h"

namespace gpuacct {
namespace {

struct Description {
  NodeOrigin origin;
  Interval when;
  const std::vector<Pool>* pools;
};

/// Of two that overlap, the one from metrics counts, then the one that names products, then the fuller.
auto worth(const Description& description) {
  const std::vector<Pool>& pools = *description.pools;
  return std::tuple(description.origin == NodeOrigin::metrics,
                    std::ranges::any_of(pools, [](const Pool& p) { return !p.unit.product.empty(); }),
                    std::ranges::any_of(pools, [](const Pool& p) { return p.capacity.has_value(); }),
                    description.when.start, pools);
}

/// A configuration holds until the next one, and the first is the best that is known of the time before it.
void stretch_configurations(std::vector<Description>& all) {
  // The time before stays a span of its own, so that it can be told from what was seen.
  if (const auto first = std::ranges::find(all, NodeOrigin::configuration, &Description::origin); first != all.end())
    all.insert(all.begin(), Description(*first));
  Description* previous = nullptr;
  for (Description& description : all) {
    if (description.origin != NodeOrigin::configuration) continue;
    if (previous != nullptr) previous->when.end = description.when.start;
    description.when = {previous != nullptr ? description.when.start : distant_past, distant_future};
    previous = &description;
  }
}

void add_node(Symbol name, std::vector<Description>& all, Interval period, Cluster& cluster) {
  std::ranges::sort(all, {}, &Description::when);
  stretch_configurations(all);
  const Description* last = nullptr;
  for (const Description& description : all) {
    if (description.origin != NodeOrigin::metrics && (last == nullptr || description.when.start < period.end))
      last = &description;
  }
  if (last != nullptr) {
    Node& node = cluster.snapshot.nodes.emplace_back(Node{.name = name, .pools = *last->pools});
    if (last->origin == NodeOrigin::snapshot) node.seen = last->when.end - 1;
  }
  std::ranges::sort(all, [](const Description& left, const Description& right) { return worth(left) > worth(right); });
  IntervalSet taken;
  for (const Description& description : all) {
    for (const Interval part : taken.outside(description.when))
      cluster.history.nodes.push_back({name, part, *description.pools});
    taken.add(description.when);
  }
}

}  // namespace

void load_nodes(Ledger& ledger, const StoredCluster& stored, Interval period, Cluster& cluster) {
  // All of time is read, since a node's labels before and after the period can tell what it had within it.
  std::map<std::string, std::vector<Pool>, std::less<>> decoded;
  std::map<Symbol, std::vector<Description>> nodes;
  for (const std::int64_t id : stored.ids) {
    for (Rows rows = ledger.query("SELECT node, origin, start, end, pools FROM nodes WHERE cluster = ?", id);
         rows.next();) {
      auto pools = decoded.find(rows.text(4));
      if (pools == decoded.end()) pools = decoded.emplace(rows.text(4), decode_pools(rows.text(4))).first;
      nodes[rows.symbol(0)].push_back({parse_node_origin(rows.text(1)), rows.interval(2), &pools->second});
    }
  }
  for (auto& [name, all] : nodes) add_node(name, all, period, cluster);
}

}  // namespace gpuacct
