#include "gpuacct/revenue/capacity.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <unordered_set>

#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "gpuacct/products/resolver.h"
#include "gpuacct/products/stock.h"

namespace gpuacct {
namespace {

/// A node that goes unrecorded for no longer than this is still in its cluster.
constexpr Seconds longest_gap = day + hour;

struct Known {
  std::vector<const NodeSpan*> spans;  ///< Those that count cards, in order.
  const Node* snapshot = nullptr;
};

bool has_capacity(const Pool& pool) { return pool.capacity.has_value(); }

/// The hosts of the table's entries that are this cluster's: by name, or because it is known to have one of them.
void add_table_hosts(const Cluster& cluster, const HostTable& hosts, std::map<Symbol, Known>& nodes) {
  std::set<const HostEntry*> entries;
  std::set<std::string> present;
  for (const auto& [node, known] : nodes) {
    for (const HostEntry* entry : hosts.matches(cluster.name, node)) entries.insert(entry);
    present.insert({lower(node.str()), lower(before(node.str(), "."))});
  }
  HostIndex index;
  for (const HostEntry& entry : hosts.entries()) {
    if (entry.cluster == cluster.name || entries.contains(&entry)) index.add(entry.match, 0);
  }
  for (const std::string& name : index.names()) {
    if (!present.contains(name)) nodes[Symbol(name)];
  }
}

std::map<Symbol, Known> nodes_of(const Cluster& cluster, Interval period, const HostTable& hosts) {
  std::map<Symbol, Known> nodes;
  for (const NodeSpan& span : cluster.history.nodes) {
    const auto counts = [](const Pool& pool) { return pool.capacity || pool.cards; };
    if (!span.when.overlaps({period.start - longest_gap, period.end + longest_gap})) continue;
    Known& known = nodes[span.node];
    if (std::ranges::any_of(span.pools, counts)) known.spans.push_back(&span);
  }
  for (auto& [name, known] : nodes) std::ranges::sort(known.spans, {}, &NodeSpan::when);
  for (const Node& node : cluster.snapshot.nodes) nodes[node.name].snapshot = &node;
  std::unordered_set<Symbol> lists;
  for (const Usage& usage : cluster.history.usage) {
    if (usage.request->claims.empty() || !usage.when.overlaps(period) || !lists.insert(usage.nodes).second) continue;
    for (const std::string& host : expand_hostlist(usage.nodes.str())) nodes[Symbol(host)];
  }
  if (cluster.snapshot.nodes.empty()) add_table_hosts(cluster, hosts, nodes);
  return nodes;
}

class CapacityFinder {
 public:
  std::vector<Capacity> found;

  CapacityFinder(const Cluster& cluster, const HostTable& hosts)
      : cluster_(cluster), hosts_(hosts), resolver_(cluster, hosts) {
    for (const NodeSpan& span : cluster.history.nodes) {
      if (std::ranges::any_of(span.pools, has_capacity)) recorded_.add(span.when);
    }
  }

  void add_node(Symbol node, const Known& known, Interval period) {
    std::vector<Instant> cuts;
    for (const NodeSpan* span : known.spans) cuts.insert(cuts.end(), {span->when.start, span->when.end});
    for (const Interval when : recorded_.intervals()) cuts.insert(cuts.end(), {when.start, when.end});
    for (const HostEntry* entry : hosts_.matches(cluster_.name, node))
      cuts.insert(cuts.end(), {entry->when.start, entry->when.end});
    const IntervalSet lent = cluster_.history.lent.contains(node) ? cluster_.history.lent.at(node) : IntervalSet();
    for (const Interval when : lent.intervals()) cuts.insert(cuts.end(), {when.start, when.end});
    for (const Interval when : cut_at(period, cuts)) {
      if (lent.contains(when.start)) continue;
      const auto span = std::ranges::upper_bound(known.spans, when.start, {}, [](auto* s) { return s->when.end; });
      const bool has_next = span != known.spans.end();
      if (has_next && (*span)->when.contains(when.start)) {
        // A ledger's first snapshot is taken to hold for all earlier time, in which the node was not really seen.
        const bool was_seen = (*span)->when.start != distant_past;
        add_pools(node, (*span)->pools, when, was_seen ? CapacitySource::history : CapacitySource::snapshot);
      } else if (has_next && span != known.spans.begin() && (*span)->when.start - span[-1]->when.end <= longest_gap) {
        add_pools(node, span[-1]->pools, when, CapacitySource::history);
      } else if (recorded_.contains(when.start)) {
        continue;  // Other nodes were recorded then, so this one was not in the cluster.
      } else if (known.snapshot != nullptr) {
        add_pools(node, known.snapshot->pools, when, CapacitySource::snapshot);
      } else {
        add_table(node, when);
      }
    }
  }

 private:
  void add_pools(Symbol name, const std::vector<Pool>& pools, Interval when, CapacitySource source) {
    Node node{.name = name, .pools = pools, .held = std::vector<Claim>()};
    for (Pool& pool : node.pools) {
      if (source == CapacitySource::snapshot) pool.usable = pool.capacity.value_or(0);
      if (!pool.unit.product.empty()) continue;
      // A node that has lost its labels gets the same product as on the invoice.
      const std::array claims{Claim{pool.unit, 1}};
      const Gpu gpu = resolver_.resolve(name, claims, when.start).front().gpu;
      if (gpu.source != ProductSource::inferred) continue;
      pool.unit.product = name_of(gpu.product);
      pool.unit.cut = gpu.cut;
    }
    const bool offers_known = std::ranges::any_of(pools, has_capacity);
    for (const Stock& stock : take_stock(cluster_, node, hosts_, when.start)) {
      const Fraction unavailable = offers_known ? stock.counts.unavailable.value_or(0) : 0;
      found.push_back({name, when, stock.product, stock.counts.gpus, unavailable, source});
    }
  }

  void add_table(Symbol node, Interval when) {
    for (const HostEntry& entry : hosts_.lookup(cluster_.name, node, when.start))
      found.push_back({node, when, entry.product, entry.gpus, 0, CapacitySource::hosts});
  }

  const Cluster& cluster_;
  const HostTable& hosts_;
  Resolver resolver_;
  IntervalSet recorded_;  ///< When the capacity of the cluster's nodes was being recorded.
};

}  // namespace

std::string to_string(CapacitySource source) {
  constexpr std::array names{"history", "snapshot", "hosts"};
  return names.at(static_cast<std::size_t>(source));
}

std::vector<Capacity> capacity_of(const Cluster& cluster, Interval period, const HostTable& hosts) {
  CapacityFinder finder(cluster, hosts);
  for (const auto& [node, known] : nodes_of(cluster, period, hosts)) finder.add_node(node, known, period);
  return std::move(finder.found);
}

std::optional<Fraction> card_rate(const Cluster& cluster, const std::optional<Product>& product, Instant at,
                                  const RateTable& rates) {
  const Rate* const rate =
      rates.quote({.cluster = cluster.name, .platform = cluster.platform, .product = product}, at).rate;
  return rate != nullptr ? std::optional(rate->price.per_hour / rate->gpus) : std::nullopt;
}

std::vector<Instant> rate_changes(const RateTable& rates) {
  std::vector<Instant> changes;
  for (const Rate& rate : rates.rates()) changes.insert(changes.end(), {rate.when.start, rate.when.end});
  return changes;
}

}  // namespace gpuacct
