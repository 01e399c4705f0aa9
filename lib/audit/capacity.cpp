#include "gpuacct/revenue/capacity.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/time.h"
#include "gpuacct/products/resolver.h"
#include "gpuacct/products/stock.h"
#include "tests.h"

namespace gpuacct::audit {
namespace {

/// Millions of jobs are added up, so cards are counted in whole parts. This many divide by every usual share.
constexpr std::int64_t parts = std::int64_t{2} * 2 * 2 * 2 * 2 * 3 * 3 * 5 * 5 * 7 * 11 * 13;

std::int64_t parts_in(const Fraction& cards) { return (cards * parts).to_integer(); }

/// What a node has, and what is held on it.
struct Load {
  Fraction cards;
  std::string_view witness;
  std::set<Symbol> families;                              ///< Of its cards.
  std::vector<std::pair<Instant, std::int64_t>> changes;  ///< In parts.
};

using Loads = std::unordered_map<Symbol, Load>;

/// The table may know of cards that a node has lost sight of.
void raise_by_table(const Cluster& cluster, const HostTable& hosts, Interval period, Symbol node, Load& load) {
  for (const HostEntry* entry : hosts.matches(cluster.name, node)) {
    if (!entry->when.overlaps(period)) continue;
    std::int64_t cards = 0;
    for (const HostEntry& each : hosts.lookup(cluster.name, node, entry->when.clip(period).start))
      cards += each.gpus.value_or(0);
    if (cards <= load.cards) continue;
    load.cards = cards;
    load.witness = "the hostname table";
  }
}

/// Each node with the most cards that it had at any time, since a holder keeps a card that the node has lost.
Loads nodes_in(const Cluster& cluster, const HostTable& hosts, Interval period) {
  std::map<std::pair<Symbol, Instant>, std::optional<Fraction>> sums;
  Loads loads;
  for (const Capacity& each : capacity_of(cluster, period, hosts)) {
    std::optional<Fraction>& sum = sums.try_emplace({each.node, each.when.start}, Fraction()).first->second;
    add_known(sum, each.cards);
    Load& load = loads[each.node];
    load.witness = each.source == CapacitySource::hosts ? "the hostname table" : "the node's cards";
    if (each.product && each.cards) load.families.insert(each.product->key);
  }
  for (const auto& [key, sum] : sums) loads[key.first].cards = std::max(loads[key.first].cards, sum.value_or(0));
  for (auto& [node, load] : loads) raise_by_table(cluster, hosts, period, node, load);
  std::erase_if(loads, [](const auto& entry) { return entry.second.cards.is_zero(); });
  return loads;
}

/// Puts each workload's cards on its nodes.
class Loader {
 public:
  Loader(const Cluster& cluster, Loads& loads)
      : loads_(loads), may_list_some_kinds_(traits_of(cluster.platform).bills_gpus_alone) {}

  /// A holder's own choice of memory and cores can add up to more than a card, so it is left out.
  [[nodiscard]] bool counts(Symbol nodes, const std::vector<Claim>& claims) {
    const auto is_chosen = [](const Claim& claim) { return claim.portion && claim.portion->of_card != 1; };
    return !claims.empty() && !spread_of(nodes).loads.empty() && std::ranges::none_of(claims, is_chosen);
  }

  /// Of a job on several nodes, each has at least what the others have no room for.
  void add(Symbol nodes, std::span<const Share> shares, Interval when) {
    const Spread& spread = spread_of(nodes);
    Fraction cards;
    for (const Share& share : shares) {
      const std::set<Symbol>& families = spread.loads.front().first->families;
      if (!may_list_some_kinds_ || (share.gpu.product && families.contains(share.gpu.product->key)))
        cards += share.cards().value_or(0);
    }
    const std::int64_t held = parts_in(cards);
    for (const auto& [load, room] : spread.loads) {
      const std::int64_t least = held - (spread.room - room);
      if (least > 0) load->changes.insert(load->changes.end(), {{when.start, least}, {when.end, -least}});
    }
  }

 private:
  /// The nodes of a hostlist, each with its cards in parts; none unless all are known.
  struct Spread {
    std::vector<std::pair<Load*, std::int64_t>> loads;
    std::int64_t room = 0;
  };

  const Spread& spread_of(Symbol nodes) {
    const auto [entry, is_new] = spreads_.try_emplace(nodes);
    if (!is_new) return entry->second;
    Spread spread;
    for (const std::string& host : expand_hostlist(nodes.str())) {
      const auto load = loads_.find(Symbol(host));
      if (load == loads_.end()) return entry->second;
      spread.room += spread.loads.emplace_back(&load->second, parts_in(load->second.cards)).second;
    }
    return entry->second = std::move(spread);
  }

  Loads& loads_;
  bool may_list_some_kinds_;
  std::unordered_map<Symbol, Spread> spreads_;
};

/// The row of a node, which has the time in which it is over its cards for longer than `allowed`.
AuditRow row_of(Symbol node, Load& load, Seconds allowed) {
  std::ranges::sort(load.changes);
  const std::int64_t room = parts_in(load.cards);
  IntervalSet over;
  std::int64_t held = 0;
  std::int64_t most = 0;
  for (auto change = load.changes.begin(); change != load.changes.end(); ++change) {
    held += change->second;
    most = std::max(most, held);
    if (held > room) over.add({change->first, change[1].first});
  }
  AuditRow row;
  row.test = AuditTest::capacity;
  row.subject = node.str();
  row.nodes = node;
  row.ours = Fraction(most, parts);
  row.theirs = load.cards;
  row.unit = "cards at once";
  row.witness = load.witness;
  for (const Interval when : over.intervals()) {
    if (when.length() > allowed) row.time.add(when);
  }
  if (!row.time.empty()) row.verdict = Verdict::differs;
  if (row.time.empty() && !over.empty()) row.note = "holders overlap only briefly, as one takes over from another";
  return row;
}

std::string holders_at(const Cluster& cluster, Symbol node, Instant at) {
  std::set<std::string> names;
  for (const Usage& usage : cluster.history.usage) {
    if (!usage.when.contains(at) || usage.request->claims.empty()) continue;
    if (usage.nodes == node || std::ranges::count(expand_hostlist(usage.nodes.str()), node.str()) > 0)
      names.insert(usage.workload.str());
  }
  return abridged({names.begin(), names.end()});
}

std::vector<Symbol> loaded_nodes(const Loads& loads) {
  std::vector<Symbol> nodes;
  for (const auto& [node, load] : loads) {
    if (!load.changes.empty()) nodes.push_back(node);
  }
  std::ranges::sort(nodes, [](Symbol left, Symbol right) { return natural_less(left.str(), right.str()); });
  return nodes;
}

AuditRow without_witness(const Cluster& cluster) {
  const std::string& command = cluster.topics.command(Topic::nodes);
  return {.test = AuditTest::capacity,
          .verdict = Verdict::no_witness,
          .note = fmt::format("state 'gpus' in the hostname table{}",
                              command.empty() ? "" : fmt::format(", or add the output of '{}'", command))};
}

}  // namespace

void test_capacity_in(const Cluster& cluster, const Terms& terms, Interval period, Audit& rows) {
  const Traits& traits = traits_of(cluster.platform);
  if (traits.is_rented) return;  // A machine is its own node.
  const bool knows_nodes =
      !cluster.history.nodes.empty() || !cluster.snapshot.nodes.empty() || !terms.hosts.entries().empty();
  Loads loads = knows_nodes ? nodes_in(cluster, terms.hosts, period) : Loads();
  if (loads.empty()) return rows.push_back(without_witness(cluster));

  std::set<std::pair<Symbol, Instant>> on_unseen_hosts;
  for (const auto& [kind, usage] : cluster.history.guesses) {
    if (kind == Guess::Kind::host) on_unseen_hosts.emplace(usage.uid, usage.when.start);
  }
  Loader loader(cluster, loads);
  Resolver resolver(cluster, terms.hosts);
  Symbol nodes;
  const std::function add = [&](Interval when, std::span<const Share> shares) { loader.add(nodes, shares, when); };
  for (const Usage& usage : cluster.history.usage) {
    if (!loader.counts(usage.nodes, usage.request->claims) || on_unseen_hosts.contains({usage.uid, usage.when.start}))
      continue;
    nodes = usage.nodes;
    resolver.each_stretch(usage, period, add);
  }
  // A series can outlast its pod by a step, and a job in the hour that repeats may be taken for the wrong one.
  const bool is_exact = traits.has_accounting && cluster.history.guesses.empty();
  const Seconds allowed = is_exact ? 5 * minute : std::max(terms.gap_tolerance, hour);
  std::size_t named = 0;
  for (const Symbol node : loaded_nodes(loads)) {
    AuditRow& row = rows.emplace_back(row_of(node, loads.at(node), allowed));
    if (row.verdict != Verdict::differs) continue;
    // Finding the holders takes a pass over all of them.
    constexpr std::size_t most_named = 10;
    const Instant first = row.time.extent().start;
    row.note = fmt::format(
        "{} has {} cards, and up to {} are held on it at once, for {} from {}{}; look for a job that never ended or is "
        "counted twice, or state the node's 'gpus' in the hostname table",
        node.str(), row.theirs->decimal(2), row.ours->decimal(2), describe_duration(row.time.overlap({})),
        rfc3339(first), ++named > most_named ? "" : " (by " + holders_at(cluster, node, first) + ")");
  }
}

void test_capacity_now(const Cluster& cluster, const Terms& terms, Instant now, Audit& rows) {
  if (traits_of(cluster.platform).is_rented || cluster.snapshot.holdings.empty()) return;
  const Interval present{now, now + 1};
  Loads loads;
  for (const Node& node : cluster.snapshot.nodes) {
    if (node.in_flux || (node.held && node.held->empty())) continue;
    Load load;
    load.witness = "the node's cards";
    const Node empty{.name = node.name, .pools = node.pools, .may_have_more = node.may_have_more};
    for (const Stock& stock : take_stock(cluster, empty, terms.hosts, now)) {
      load.cards += stock.counts.gpus.value_or(0);
      if (stock.product && stock.counts.gpus) load.families.insert(stock.product->key);
    }
    raise_by_table(cluster, terms.hosts, present, node.name, load);
    if (!load.cards.is_zero()) loads[node.name] = std::move(load);
  }
  if (loads.empty()) return rows.push_back(without_witness(cluster));
  Loader loader(cluster, loads);
  Resolver resolver = Resolver::of_present(cluster, terms.hosts);
  for (const Holding& holding : cluster.snapshot.holdings) {
    for (const auto& [nodes, claims] : holding.placements) {
      if (holding.state != Holding::State::terminating && loader.counts(nodes, claims))
        loader.add(nodes, resolver.resolve(nodes, claims, now), present);
    }
  }
  for (const Symbol node : loaded_nodes(loads)) {
    AuditRow& row = rows.emplace_back(row_of(node, loads.at(node), 0));
    if (row.verdict != Verdict::differs) continue;
    row.note = fmt::format(
        "{} has {} cards, and {} are held on it; give lists of one time only, or state the node's "
        "'gpus' in the hostname table",
        node.str(), row.theirs->decimal(2), row.ours->decimal(2));
  }
}

}  // namespace gpuacct::audit
