#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <ranges>
#include <unordered_map>
#include <utility>

#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "tests.h"

namespace gpuacct::audit {
namespace {

/// The GPUs that a node itself reports as in use, if it does. Shards and MPS are left out, since the node's figure for
/// those may be an estimate.
std::optional<Fraction> reported_use(const Node& node) {
  if (node.states_its_use && node.held) return units_without_overlays(*node.held);
  std::optional<Fraction> units;
  for (const Pool& pool : node.pools) {
    if (pool.used) units = units.value_or(0) + *pool.used;
  }
  return units;
}

/// Groups of nodes that have to be checked together, since one holder has units on several and does not say how many on
/// each.
class HeldGroups {
 public:
  struct Group {
    std::string leader;  ///< The host by which it is sorted.
    std::vector<std::string> hosts;
    Fraction held;
    bool has_lasting_holder = false;
  };

  void add(const std::vector<std::string>& hosts, const Fraction& units, bool lasts) {
    Group* group = group_of(hosts.front());
    const std::string leader = group->leader;
    for (const std::string& host : hosts) {
      Group* joining = group_of(host);
      if (joining == group) continue;
      // Merge the smaller group into the larger.
      if (joining->hosts.size() > group->hosts.size()) std::swap(joining, group);
      for (const std::string& member : std::exchange(joining->hosts, {})) {
        by_host_[member] = group;
        group->hosts.push_back(member);
      }
      group->held += joining->held;
      group->has_lasting_holder = group->has_lasting_holder || joining->has_lasting_holder;
    }
    group->leader = leader;
    group->held += units;
    group->has_lasting_holder = group->has_lasting_holder || lasts;
  }

  [[nodiscard]] std::map<std::string_view, const Group*> all() const {
    std::map<std::string_view, const Group*> found;
    for (const Group& group : groups_) {
      if (!group.hosts.empty()) found[group.leader] = &group;
    }
    return found;
  }

 private:
  Group* group_of(const std::string& host) {
    Group*& group = by_host_[host];
    if (group == nullptr) group = &groups_.emplace_back(Group{host, {host}});
    return group;
  }

  std::unordered_map<std::string, Group*> by_host_;
  std::deque<Group> groups_;
};

AuditRow row_for(const std::vector<std::string>& hosts, const Fraction& held) {
  AuditRow row;
  row.test = AuditTest::held;
  row.nodes = Symbol(compress_hostlist(hosts));
  row.subject = hosts.size() == 1 ? hosts.front() : row.nodes.str() + " together";
  row.ours = held;
  row.unit = "units";
  return row;
}

void test_group(const HeldGroups::Group& group, const std::unordered_map<Symbol, const Node*>& nodes, Audit& rows) {
  std::optional<Fraction> stated = Fraction();
  bool in_flux = false;
  bool is_whole_word = true;
  std::vector<std::string> unlisted;
  for (const std::string& host : group.hosts) {
    const auto node = nodes.find(Symbol(host));
    if (node == nodes.end()) unlisted.push_back(host);
    add_known(stated, node == nodes.end() ? std::nullopt : reported_use(*node->second));
    in_flux = in_flux || (node != nodes.end() && node->second->in_flux);
    is_whole_word = is_whole_word && node != nodes.end() && node->second->states_its_use;
  }
  if (!unlisted.empty() && group.has_lasting_holder) {
    AuditRow& row = rows.emplace_back(row_for(group.hosts, group.held));
    row.nodes = Symbol(compress_hostlist(unlisted));
    row.subject = row.nodes.str();
    row.theirs = 0;
    row.witness = "the list of nodes";
    row.verdict = Verdict::differs;
    row.note =
        fmt::format("GPUs are held on {}, which the list of nodes lacks; give all nodes, or pick some with --node",
                    describe_hosts(unlisted));
  }
  if (!stated) return;
  AuditRow& row = rows.emplace_back(row_for(group.hosts, group.held));
  row.theirs = stated;
  row.witness = "the node's own use";
  row.is_of_holders = group.held < stated;
  if (group.held == stated) return;
  if (!is_whole_word && group.held > stated) {
    row.note = "the node counts only some kinds of its units";
  } else if (in_flux) {
    row.note = "work started or ended there while the lists were made";
  } else {
    row.verdict = Verdict::differs;
    row.note = fmt::format(
        "{} has {} GPUs in use, and the holders listed add up to {}; save both lists again at one "
        "time, as a user who may see all holders",
        describe_hosts(group.hosts), stated->decimal(2), group.held.decimal(2));
  }
}

void test_nodes(const Cluster& cluster, Audit& rows) {
  std::unordered_map<Symbol, const Node*> nodes;
  for (const Node& node : cluster.snapshot.nodes) nodes[node.name] = &node;
  const bool has_own_words =
      std::ranges::any_of(nodes, [](const auto& node) { return reported_use(*node.second).has_value(); });
  HeldGroups groups;
  for (const Holding& holding :
       std::views::join(std::array{std::span(cluster.snapshot.holdings), std::span(cluster.snapshot.stand_ins)})) {
    for (const Placement& placement : holding.placements) {
      // If a holder could be on any node, no node can be checked.
      if (placement.nodes.empty()) return;
      if (!has_own_words && nodes.contains(placement.nodes)) continue;
      groups.add(expand_hostlist(placement.nodes.str()), units_without_overlays(placement.claims),
                 holding.state != Holding::State::terminating);
    }
  }
  for (const Node& node : cluster.snapshot.nodes) {
    if (!node.pools.empty() && reported_use(node)) groups.add({node.name.str()}, 0, false);
  }
  for (const auto& [leader, group] : groups.all()) test_group(*group, nodes, rows);
}

/// A quota takes a moment to count a new holder, and may be newer than the holder. So it differs only if it counts more
/// than the holders add up to.
void test_quotas(const Cluster& cluster, Audit& rows) {
  std::map<std::tuple<Symbol, Symbol, Symbol>, Fraction> drawn;
  // A quota may or may not still count a holder that is being deleted.
  std::map<Symbol, Fraction> leaving;
  for (const auto* const holdings :
       {&cluster.snapshot.holdings, &cluster.snapshot.waiting, &cluster.snapshot.stand_ins}) {
    for (const Holding& holding : *holdings) {
      for (const Draw& draw : holding.draws) drawn[{holding.project, draw.scope, draw.metric}] += draw.amount;
      if (holding.state != Holding::State::terminating || !holding.draws.empty()) continue;
      for (const Placement& placement : holding.placements)
        leaving[holding.project] += units_without_overlays(placement.claims);
    }
  }
  for (const Quota& quota : cluster.snapshot.quotas) {
    if (!quota.unit || !quota.used || !quota.states_its_use) continue;
    AuditRow& row = rows.emplace_back();
    row.test = AuditTest::held;
    row.subject = quota.project.empty() ? quota.scope.str() : quota.project.str();
    row.project = quota.project;
    row.ours = 0;
    Fraction may_count;
    for (const Symbol project : quota.project.empty() ? quota.members : std::vector{quota.project}) {
      *row.ours += drawn[{project, quota.scope, quota.metric}];
      may_count += leaving[project];
    }
    if (row.ours < quota.used) row.ours = std::min(*quota.used, *row.ours + may_count);
    row.theirs = quota.used;
    row.unit = "units";
    row.witness = fmt::format("quota {}, {}", quota.scope.str(), quota.unit->resource.str());
    if (row.ours > row.theirs) row.note = "the quota has not yet counted all of the holders";
    if (row.ours >= row.theirs) continue;
    row.verdict = Verdict::differs;
    row.note = fmt::format(
        "the quota {} of {} counts {} of {} in use, and the holders listed add up to {}; save both "
        "lists again at one time, for all projects",
        quote(quota.scope.str()), row.subject, quota.used->decimal(2), quota.metric.str(), row.ours->decimal(2));
  }
}

}  // namespace

void test_held_now(const Cluster& cluster, Audit& rows) {
  const std::size_t first = rows.size();
  const Topics& topics = cluster.topics;
  if (topics.has(Topic::holdings) && !cluster.snapshot.nodes.empty()) test_nodes(cluster, rows);
  if (topics.has(Topic::holdings)) test_quotas(cluster, rows);
  if (rows.size() > first) return;
  const Topic missing = !topics.has(Topic::holdings)                 ? Topic::holdings
                        : traits_of(cluster.platform).has_accounting ? Topic::nodes
                                                                     : Topic::quotas;
  const bool can_be_had =
      !topics.has(missing) && !topics.command(missing).empty() && !traits_of(cluster.platform).is_rented;
  rows.push_back({.test = AuditTest::held,
                  .verdict = Verdict::no_witness,
                  .note = can_be_had ? fmt::format("add the output of '{}'", topics.command(missing))
                                     : "the input has no second figure for what is in use"});
}

}  // namespace gpuacct::audit
