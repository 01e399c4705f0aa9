#include <algorithm>
#include <map>
#include <unordered_map>

#include "card_witnesses.h"
#include "gpuacct/base/hostlist.h"
#include "gpuacct/products/resolver.h"
#include "tests.h"

namespace gpuacct::audit {
namespace {

/// How long labels may disagree with a changed MIG layout: they follow within minutes, but a sample may be this old.
constexpr Seconds settling_time = hour;
/// Short differences are no longer excused once they add up to over a tenth of a node's time.
constexpr Seconds brief_parts = 10;

void add_row(Symbol node, AuditRow row, Audit& rows) {
  row.subject = node.str();
  row.nodes = node;
  if (row.verdict == Verdict::differs) row.note = node.str() + " " + row.note;
  rows.push_back(std::move(row));
}

/// What one witness said of one node over time.
struct WitnessHistory {
  AuditRow row;         ///< The row of the longest stretch in the period. Any difference outranks an agreement.
  Seconds longest = 0;  ///< The length of that stretch.
  IntervalSet differing;

  void add(const AuditRow& next, Interval when, Interval period) {
    const bool is_difference = next.verdict == Verdict::differs;
    if (is_difference) differing.add(when);
    const Seconds length = when.clip(period).length();
    if (length == 0) return;
    if (std::pair(is_difference, length) <= std::pair(row.verdict == Verdict::differs, longest)) return;
    row = next;
    longest = length;
  }
};

struct NodeHistory {
  std::map<std::string, WitnessHistory> witnesses;
  Seconds described = 0;
  IntervalSet held;  ///< Worked out only where a witness differs.

  [[nodiscard]] bool has_difference() const {
    return std::ranges::any_of(witnesses, [](const auto& each) { return each.second.row.verdict == Verdict::differs; });
  }
};

/// For each node, the unit that it offered first.
std::map<Symbol, Unit> first_units(const Cluster& cluster) {
  std::map<Symbol, Unit> units;
  const auto add = [&](Symbol node, const std::vector<Pool>& pools) {
    const auto offered = std::ranges::find_if(pools, [](const Pool& pool) { return pool.capacity != 0; });
    if (!pools.empty()) units.try_emplace(node, (offered == pools.end() ? pools.front() : *offered).unit);
  };
  for (const NodeSpan& span : cluster.history.nodes) add(span.node, span.pools);
  for (const Node& node : cluster.snapshot.nodes) add(node.name, node.pools);
  return units;
}

void add_held_time(const Cluster& cluster, Interval period, std::map<Symbol, NodeHistory>& nodes) {
  std::unordered_map<Symbol, IntervalSet*> wanted;
  for (auto& [name, node] : nodes) {
    if (node.has_difference()) wanted[name] = &node.held;
  }
  if (wanted.empty()) return;
  std::unordered_map<Symbol, std::vector<IntervalSet*>> by_hostlist;
  for (const Usage& usage : cluster.history.usage) {
    if (usage.request->claims.empty() || !usage.when.overlaps(period)) continue;
    const auto [members, is_new] = by_hostlist.try_emplace(usage.nodes);
    for (const std::string& host : is_new ? expand_hostlist(usage.nodes.str()) : std::vector<std::string>()) {
      if (const auto found = wanted.find(Symbol(host)); found != wanted.end()) members->second.push_back(found->second);
    }
    for (IntervalSet* held : members->second) held->add(usage.when.clip(period));
  }
}

/// A difference counts only for the time in which it lasted and something was held.
AuditRow weigh_over_time(const WitnessHistory& said, const NodeHistory& node) {
  AuditRow row = said.row;
  if (row.verdict != Verdict::differs) return row;
  IntervalSet lasting;
  Seconds brief = 0;
  for (const Interval when : said.differing.intervals()) {
    if (when.length() > settling_time) lasting.add(when);
    if (when.length() <= settling_time) brief += when.length();
  }
  if (brief * brief_parts > node.described) lasting = said.differing;
  row.time = lasting.intersection(node.held);
  if (!row.time.empty()) return row;
  row.verdict = Verdict::agrees;
  row.note = said.differing.intersection(node.held).empty()
                 ? "nothing was held on the node while the two differed"
                 : "the two differed for an hour at most, as they do while labels follow a change";
  return row;
}

void excuse_start(AuditRow& row) {
  row.verdict = Verdict::no_witness;
  row.note = fmt::format("{} has only just started, so its cards are not counted yet", row.subject);
  row.caution = Notes::Level::note;
}

}  // namespace

void test_cards_now(const Cluster& cluster, const Terms& terms, Instant now, Audit& rows) {
  // Thousands of nodes are of a few kinds, so each kind is checked once.
  using Kind = std::tuple<std::vector<Pool>, std::vector<const HostEntry*>, bool, bool>;
  std::map<Kind, Audit> heard;
  for (const Node& node : cluster.snapshot.nodes) {
    const auto [known, is_new] = heard.try_emplace(
        {node.pools, terms.hosts.matches(cluster.name, node.name), node.shows_gpus, node.may_have_more});
    if (is_new) {
      Evidence evidence{.table = terms.hosts.lookup(cluster.name, node.name, now)};
      const std::vector<Pool> pools = weigh(node.pools, evidence.table, evidence.rulings);
      evidence.pools = pools;
      const Node idle{.pools = node.pools, .shows_gpus = node.shows_gpus, .may_have_more = node.may_have_more};
      known->second = check_cards(cluster, idle, evidence, CardsFor::counting);
    }
    for (const AuditRow& row : known->second) {
      add_row(node.name, row, rows);
      if (node.in_flux && row.verdict == Verdict::differs && row.ours == 0) excuse_start(rows.back());
    }
  }
}

void test_cards_in(const Cluster& cluster, const Terms& terms, Interval period, Audit& rows) {
  const Resolver resolver(cluster, terms.hosts);
  std::map<Symbol, NodeHistory> nodes;
  for (const auto& [name, unit] : first_units(cluster)) {
    NodeHistory& node = nodes[name];
    resolver.each_evidence(name, unit, [&](Interval when, const Evidence& evidence) {
      if (evidence.pools.empty()) return;
      node.described += when.length();
      if (!when.overlaps({period.start - settling_time, period.end + settling_time})) return;
      for (const AuditRow& row : check_cards(cluster, {}, evidence, CardsFor::billing))
        node.witnesses[row.witness].add(row, when, period);
    });
    std::erase_if(node.witnesses, [](const auto& each) { return each.second.longest == 0; });
    if (node.witnesses.size() > 1) node.witnesses.erase("");
  }
  add_held_time(cluster, period, nodes);
  const std::size_t first = rows.size();
  for (const auto& [name, node] : nodes) {
    for (const auto& [witness, said] : node.witnesses) add_row(name, weigh_over_time(said, node), rows);
  }
  if (rows.size() > first || cluster.history.usage.empty()) return;
  rows.push_back(
      {.test = AuditTest::cards, .unit = "cards", .verdict = Verdict::no_witness, .note = how_to_describe(cluster)});
}

}  // namespace gpuacct::audit
