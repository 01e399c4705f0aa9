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
#include "overfill.h"
#include "tests.h"

namespace gpuacct::audit {
namespace {

/// Millions of jobs are added up, so cards are counted in integer parts. Every usual share of a card is a whole number
/// of them.
constexpr std::int64_t parts_of_card = std::int64_t{2} * 2 * 2 * 2 * 2 * 3 * 3 * 5 * 5 * 7 * 11 * 13;

std::int64_t parts_in(const Fraction& cards) { return (cards * parts_of_card).to_integer(); }

/// What a node has, and what is held on it.
struct Load {
  std::size_t bin = 0;  ///< Its index among the nodes.
  Fraction cards;
  std::string_view witness;
  std::set<Symbol> families;  ///< Of its cards.
  Changes changes;
  bool is_asked_about = false;
};

/// The nodes of a hostlist, each with its cards in parts; none unless all are known.
struct Spread {
  std::vector<std::pair<Load*, std::int64_t>> loads;
  std::int64_t room = 0;
  Changes unplaced;  ///< Cards that its jobs hold and that could be on any of its nodes.
};

using Loads = std::unordered_map<Symbol, Load>;

/// Raises a node's cards to the hostname table's count, since the node may no longer report a failed card.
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

  /// A workload that picks its own memory and cores of a card (HAMi) is left out, since such parts can add up to over a
  /// card.
  [[nodiscard]] bool counts(Symbol nodes, const std::vector<Claim>& claims) {
    const auto is_chosen = [](const Claim& claim) { return claim.portion && claim.portion->of_card != 1; };
    return !claims.empty() && !spread_of(nodes).loads.empty() && std::ranges::none_of(claims, is_chosen);
  }

  /// For a job on several nodes, each node gets the cards that the job's other nodes have no room for.
  void add(Symbol nodes, std::span<const Share> shares, Interval when, bool is_asked_about) {
    Spread& spread = spread_of(nodes);
    Fraction cards;
    for (const Share& share : shares) {
      const std::set<Symbol>& families = spread.loads.front().first->families;
      if (!may_list_some_kinds_ || (share.gpu.product && families.contains(share.gpu.product->key)))
        cards += share.cards().value_or(0);
    }
    const std::int64_t held = parts_in(cards);
    std::int64_t rest = held;
    for (const auto& [load, room] : spread.loads) {
      load->is_asked_about = load->is_asked_about || is_asked_about;
      const std::int64_t least = std::min(rest, held - (spread.room - room));
      if (least <= 0) continue;
      add_stay(load->changes, when, least);
      rest -= least;
    }
    if (rest > 0) add_stay(spread.unplaced, when, rest);
  }

  /// The jobs that may hold their cards on any of several nodes.
  std::vector<Floating> take_floating() {
    std::vector<Floating> all;
    for (auto& [nodes, spread] : spreads_) {
      if (spread.unplaced.empty()) continue;
      Floating& floating = all.emplace_back();
      for (const auto& [load, room] : spread.loads) floating.bins.push_back(load->bin);
      floating.changes = std::move(spread.unplaced);
    }
    return all;
  }

 private:
  Spread& spread_of(Symbol nodes) {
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

IntervalSet longer_than(Seconds allowed, const IntervalSet& time) {
  IntervalSet lasting;
  for (const Interval when : time.intervals()) {
    if (when.length() > allowed) lasting.add(when);
  }
  return lasting;
}

/// `lasting` is the part of the excess that lasts too long to be a handover from one holder to the next.
AuditRow excess_row(Symbol nodes, const Excess& excess, std::int64_t room, std::string_view witness,
                    IntervalSet lasting) {
  AuditRow row;
  row.test = AuditTest::capacity;
  row.subject = nodes.str();
  row.nodes = nodes;
  row.ours = Fraction(excess.most, parts_of_card);
  row.theirs = Fraction(room, parts_of_card);
  row.unit = "cards at once";
  row.witness = witness;
  row.time = std::move(lasting);
  if (!row.time.empty()) row.verdict = Verdict::differs;
  if (row.time.empty() && !excess.time.empty())
    row.note = "holders overlap only briefly, as one takes over from another";
  return row;
}

/// A row for each node that is asked about, and one for each set of nodes that is overfull only together.
Audit rows_of(Loads& loads, Loader& loader, Seconds allowed) {
  Audit rows;
  std::vector<Bin> bins;
  std::vector<const Loads::value_type*> nodes;
  std::vector<IntervalSet> reported(loads.size());
  for (auto& entry : loads) {
    auto& [node, load] = entry;
    load.bin = bins.size();
    nodes.push_back(&entry);
    Bin& bin = bins.emplace_back(Bin{parts_in(load.cards), std::move(load.changes)});
    std::ranges::sort(bin.changes);
    if (!load.is_asked_about) continue;
    const Excess excess = excess_of(bin.changes, bin.room);
    reported[load.bin] = longer_than(allowed, excess.time);
    rows.push_back(excess_row(node, excess, bin.room, load.witness, reported[load.bin]));
  }
  const std::vector<Overfill> overfills = find_overfills(bins, loader.take_floating());
  // The overfull set changes as jobs come and go, so the time limit applies to each node's time in any such set.
  std::vector<IntervalSet> crowded(bins.size());
  for (const auto& [full, excess] : overfills) {
    for (const std::size_t bin : full) crowded[bin].add(excess.time);
  }
  for (IntervalSet& time : crowded) time = longer_than(allowed, time);
  for (const auto& [full, excess] : overfills) {
    if (std::ranges::none_of(full, [&](std::size_t bin) { return nodes[bin]->second.is_asked_about; })) continue;
    IntervalSet lasting;
    std::vector<std::string> hosts;
    std::int64_t room = 0;
    for (const std::size_t bin : full) {
      lasting.add(crowded[bin].intersection(excess.time));
      hosts.push_back(nodes[bin]->first.str());
      room += bins[bin].room;
    }
    for (const std::size_t bin : full) lasting = lasting.without(reported[bin]);
    if (lasting.empty()) continue;
    const Symbol list(compress_hostlist(std::move(hosts)));
    rows.push_back(excess_row(list, excess, room, nodes[full.front()]->second.witness, std::move(lasting)));
    rows.back().unit += " together";
  }
  std::ranges::sort(rows, natural_less, &AuditRow::subject);
  return rows;
}

std::string holders_at(const Cluster& cluster, Symbol nodes, Instant at) {
  const std::vector<std::string> hosts = expand_hostlist(nodes.str());
  std::set<std::string> names;
  for (const Usage& usage : cluster.history.usage) {
    if (!usage.when.contains(at) || usage.request->claims.empty()) continue;
    if (std::ranges::find_first_of(hosts, expand_hostlist(usage.nodes.str())) != hosts.end())
      names.insert(usage.workload.str());
  }
  return abridged({names.begin(), names.end()});
}

AuditRow without_witness(const Cluster& cluster) {
  const std::string& command = cluster.topics.command(Topic::nodes);
  return {.test = AuditTest::capacity,
          .verdict = Verdict::no_witness,
          .note = fmt::format("state the nodes' 'product' and 'gpus' in the hostname table{}",
                              command.empty() ? "" : fmt::format(", or add the output of '{}'", command))};
}

}  // namespace

void test_capacity_in(const Cluster& cluster, const Terms& terms, Interval period, Filter filter, Audit& rows) {
  const Traits& traits = traits_of(cluster.platform);
  if (traits.is_rented) return;  // A rented VM is its own node, so it cannot be overfull.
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
  const Usage* current = nullptr;
  const std::function add = [&](Interval when, std::span<const Share> shares) {
    loader.add(current->nodes, shares, when, filter.keeps_project(current->project));
  };
  for (const Usage& usage : cluster.history.usage) {
    if (!loader.counts(usage.nodes, usage.request->claims) || on_unseen_hosts.contains({usage.uid, usage.when.start}))
      continue;
    current = &usage;
    resolver.each_stretch(usage, period, add);
  }
  // A series can outlast its pod by a step, and a job in the hour that repeats may be taken for the wrong one.
  const bool is_exact = traits.has_accounting && cluster.history.guesses.empty();
  const Seconds allowed = is_exact ? 5 * minute : std::max(terms.gap_tolerance, hour);
  std::size_t named = 0;
  for (AuditRow& each : rows_of(loads, loader, allowed)) {
    AuditRow& row = rows.emplace_back(std::move(each));
    const Symbol node = row.nodes;
    if (row.verdict != Verdict::differs) continue;
    // Finding the holders takes a pass over all of them.
    constexpr std::size_t most_named = 10;
    const Instant first = row.time.extent().start;
    row.note = fmt::format(
        "{} has {} cards, and up to {} are held on it at once, for {} from {}{}; look for a job that never ended or is "
        "counted twice, or state the node's 'gpus' in the hostname table",
        node.str(), row.theirs->decimal(2), row.ours->decimal(2), describe_duration(row.time.overlap({})),
        rfc3339(first), ++named > most_named ? "" : " (by the workloads " + holders_at(cluster, node, first) + ")");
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
        loader.add(nodes, resolver.resolve(nodes, claims, now), present, true);
    }
  }
  for (AuditRow& each : rows_of(loads, loader, 0)) {
    AuditRow& row = rows.emplace_back(std::move(each));
    const Symbol node = row.nodes;
    if (row.verdict != Verdict::differs) continue;
    row.note = fmt::format(
        "{} has {} cards, and {} are held on it; save the lists of nodes and holders at the same time, or state the "
        "node's "
        "'gpus' in the hostname table",
        node.str(), row.theirs->decimal(2), row.ours->decimal(2));
  }
}

}  // namespace gpuacct::audit
