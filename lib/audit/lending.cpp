#include "lending.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "machines.h"

namespace gpuacct::audit {
namespace {

using Kind = Witness::Kind;
using Workload = std::pair<Symbol, std::string>;

/// Samples see a workload start and end this long after its job does, at most.
constexpr Seconds lag = 20 * minute;

Witness unsettled(Symbol subject, Symbol nodes, Interval when, const std::string& why) {
  return {.subject = subject, .source = Symbol("two schedulers"), .nodes = nodes, .when = when, .advice = Symbol(why)};
}

/// What the two clusters say of each other.
struct Links {
  std::map<Workload, Symbol> carriers;  ///< With the node that each runs.
  std::map<Symbol, Symbol> managed;     ///< The host's nodes that the other hands out, with its names for them.
  std::map<Workload, std::set<std::string>> jobs;  ///< An empty id is that of a workload that does not say.
  std::vector<Witness> doubts;

  Links(const std::vector<Witness>& of_host, const std::vector<Witness>& of_batch,
        const std::unordered_set<Symbol>& batch_nodes) {
    std::map<Symbol, std::set<Symbol>> projects;  // That claim to run each node.
    std::set<Symbol> known;
    for (const auto* const witnesses : {&of_batch, &of_host}) {
      for (const Witness& each : *witnesses) {
        if (each.kind == Kind::is_job) jobs[{each.project, each.subject.str()}].insert(each.source.str());
        if (each.kind != Kind::runs_node || !batch_nodes.contains(each.source)) continue;
        if (each.subject.empty()) managed[each.nodes] = each.source;
        if (!each.subject.empty()) projects[each.source].insert(each.project);
        known.insert(each.project);
      }
    }
    for (const auto* const witnesses : {&of_batch, &of_host}) {
      for (const Witness& each : *witnesses) {
        // A node that has had no job may be unknown to the other cluster, while its siblings are not.
        if (each.kind != Kind::runs_node || each.subject.empty() || !known.contains(each.project)) continue;
        carriers.try_emplace({each.project, each.subject.str()}, each.source);
        if (projects[each.source].size() < 2) continue;
        doubts.push_back(
            unsettled(each.source, {}, each.when,
                      "is a node that workloads of several projects claim to run, and none of them is billed"));
      }
    }
  }
};

bool is_on(Symbol hostlist, Symbol node) { return std::ranges::count(expand_hostlist(hostlist.str()), node.str()) > 0; }

/// Takes the cards out of the pools, unless that would leave none. A carrier that asks for none can reach them all.
bool take_part(const std::vector<Claim>& claims, std::vector<Pool>& pools) {
  std::vector<Pool> rest = pools;
  for (const Claim& claim : claims) {
    for (Pool& pool : rest) {
      if (!claim.unit.is_met_by(pool.unit) || !pool.capacity || pool.capacity == 0) continue;
      const std::int64_t left = std::max<std::int64_t>(0, *pool.capacity - claim.units.to_integer());
      if (pool.cards) pool.cards = Fraction(*pool.cards * left, *pool.capacity).ceil().to_integer();
      pool.usable = std::max<std::int64_t>(0, pool.usable - (*pool.capacity - left));
      pool.capacity = left;
      pool.counts.clear();
      pool.devices.reset();
    }
  }
  if (claims.empty() || std::ranges::none_of(rest, [](const Pool& pool) { return pool.capacity > 0; })) return false;
  pools = std::move(rest);
  return true;
}

Witness trace_of(Symbol node, const Cluster& batch) {
  return {.kind = Kind::counted_elsewhere, .subject = node, .source = batch.name, .nodes = node};
}

template <typename Test>
void set_aside(Snapshot& snapshot, const Test& is_stand_in) {
  const auto aside = std::ranges::stable_partition(snapshot.holdings, std::not_fn(is_stand_in));
  std::ranges::move(aside, std::back_inserter(snapshot.stand_ins));
  snapshot.holdings.erase(aside.begin(), aside.end());
}

/// The labels name a card better than a batch scheduler does.
void lend_product(const Node& from, Symbol name, Cluster& batch) {
  const auto node = std::ranges::find(batch.snapshot.nodes, name, &Node::name);
  if (node == batch.snapshot.nodes.end() || from.pools.size() != 1 || node->pools.size() != 1) return;
  if (node->pools.front().unit.product.empty()) node->pools.front().unit.product = from.pools.front().unit.product;
}

/// Without any word from either side, workloads and jobs that start and end together on hosts of one name are one.
void find_unnamed_doubles(Cluster& host, const Cluster& batch) {
  std::unordered_map<Symbol, std::vector<Interval>> jobs;
  const std::unordered_set<Symbol> hosts = hosts_of(host);
  for (const Usage& job : batch.history.usage) {
    if (hosts.contains(job.nodes) && !job.request->claims.empty()) jobs[job.nodes].push_back(job.when);
  }
  if (jobs.empty()) return;
  for (auto& [node, times] : jobs) std::ranges::sort(times);
  std::vector<const Usage*> doubles;
  std::size_t others = 0;
  for (const Usage& usage : host.history.usage) {
    if (usage.request->claims.empty() || !jobs.contains(usage.nodes) ||
        !host.history.coverage.contains(usage.when.start - lag))
      continue;
    const std::vector<Interval>& times = jobs.at(usage.nodes);
    const auto first = std::ranges::lower_bound(times, usage.when.start - lag, {}, &Interval::start);
    const auto last = std::ranges::upper_bound(times, usage.when.start + lag, {}, &Interval::start);
    const auto ends_alike = [&](Interval job) { return std::abs(job.end - usage.when.end) <= lag; };
    std::any_of(first, last, ends_alike) ? doubles.push_back(&usage) : void(++others);
  }
  for (const Usage* usage : doubles.size() > others ? doubles : std::vector<const Usage*>()) {
    host.history.witnesses.push_back(unsettled(
        batch.name, usage->nodes, usage->when,
        "has jobs that start and end with this cluster's workloads, so they may be billed twice; collect snapshots, "
        "or the label scheduler.slinky.slurm.net/slurm-jobid in kube_pod_labels"));
  }
}

Witness unnamed_job(const Workload& workload, Symbol node, Interval when, const Cluster& batch) {
  return unsettled(Symbol(workload.first.str()), node, when,
                   fmt::format("has workloads that are also jobs of {} and do not say which, so both count; make the "
                               "jobs' account not billable, and list this in accepted_differences",
                               batch.name.str()));
}

/// Moves the carriers out of the usage. Returns the other cluster's name for each node that has one.
std::map<Symbol, Symbol> take_out_carriers(const Links& links, Cluster& host, const Cluster& batch) {
  History& history = host.history;
  std::map<Symbol, Symbol> names = links.managed;
  std::map<Symbol, std::pair<IntervalSet, const Request*>> carried;
  std::vector<Usage> rest;
  for (const Usage& usage : history.usage) {
    const auto carrier = links.carriers.find({usage.project, usage.workload.str()});
    if (carrier == links.carriers.end()) {
      rest.push_back(usage);
      continue;
    }
    names[usage.nodes] = carrier->second;
    history.stand_ins.push_back(usage);
    carried[usage.nodes].first.add(usage.when);
    carried[usage.nodes].second = usage.request;
  }
  history.usage = std::move(rest);
  std::set<Symbol> in_part;
  for (NodeSpan& span : history.nodes) {
    const auto found = carried.find(span.node);
    if (found != carried.end() && found->second.first.overlap(span.when) > 0 &&
        take_part(found->second.second->claims, span.pools))
      in_part.insert(span.node);
  }
  for (const auto& [node, name] : names) {
    history.witnesses.push_back(trace_of(node, batch));
    if (!in_part.contains(node))
      history.lent[node].add(carried.contains(node) ? carried.at(node).first : IntervalSet(Interval()));
  }
  return names;
}

}  // namespace

void join_present(Cluster& host, Cluster& batch) {
  std::unordered_set<Symbol> batch_nodes;
  for (const Node& node : batch.snapshot.nodes) batch_nodes.insert(node.name);
  Snapshot& snapshot = host.snapshot;
  const Links links(snapshot.witnesses, batch.snapshot.witnesses, batch_nodes);
  std::map<Symbol, std::pair<Symbol, std::vector<Claim>>> lent;
  for (const auto& [node, name] : links.managed) lent[node].first = name;
  for (const Witness& each : snapshot.witnesses) {
    if (each.kind == Kind::runs_node && !each.subject.empty() && batch_nodes.contains(each.source))
      lent[each.nodes].first = each.source;
  }
  const auto is_carrier = [&](const Holding& holding) {
    const auto found = links.carriers.find({holding.project, holding.id});
    return found != links.carriers.end() && batch_nodes.contains(found->second);
  };
  for (const Holding& holding : snapshot.holdings) {
    for (const Placement& placement : is_carrier(holding) ? holding.placements : std::vector<Placement>()) {
      lent[placement.nodes].first = links.carriers.at({holding.project, holding.id});
      std::ranges::copy(placement.claims, std::back_inserter(lent[placement.nodes].second));
    }
  }
  set_aside(snapshot, is_carrier);
  for (Node& node : snapshot.nodes) {
    if (!lent.contains(node.name) || node.pools.empty()) continue;
    const auto& [name, claims] = lent.at(node.name);
    lend_product(node, name, batch);
    node.is_lent = !take_part(claims, node.pools);
    node.shows_gpus = node.shows_gpus && !node.is_lent;
    for (const Claim& claim : node.held ? claims : std::vector<Claim>()) {
      if (const auto own = std::ranges::find(*node.held, claim); own != node.held->end()) node.held->erase(own);
    }
    snapshot.witnesses.push_back(trace_of(node.name, batch));
  }

  std::map<std::string, Symbol> doubles;  // Jobs, with a node that each has to be on.
  for (const Holding& holding : snapshot.holdings) {
    const auto jobs = links.jobs.find({holding.project, holding.id});
    const Symbol node = holding.placements.front().nodes;
    for (const std::string& id : jobs == links.jobs.end() ? std::set<std::string>() : jobs->second) {
      doubles[id] = lent.contains(node) ? lent.at(node).first : node;
      if (id.empty() && lent.contains(node)) snapshot.witnesses.push_back(unnamed_job(jobs->first, node, {}, batch));
    }
  }
  set_aside(batch.snapshot, [&](const Holding& job) {
    return doubles.contains(job.id) && std::ranges::any_of(job.placements, [&](const Placement& each) {
             return is_on(each.nodes, doubles.at(job.id));
           });
  });
  std::ranges::copy(links.doubts, std::back_inserter(snapshot.witnesses));
}

void join_history(Cluster& host, Cluster& batch) {
  if (!has_history(host) || !has_history(batch)) return;
  History& history = host.history;
  const auto is_link = [](const Witness& each) { return each.kind == Kind::runs_node || each.kind == Kind::is_job; };
  // Files may have the nodes and pods of the present beside their history.
  const auto links_in = [&](const Cluster& cluster) {
    std::vector<Witness> found;
    std::ranges::copy_if(cluster.history.witnesses, std::back_inserter(found), is_link);
    std::ranges::copy_if(cluster.snapshot.witnesses, std::back_inserter(found), is_link);
    return found;
  };
  const std::vector<Witness> of_host = links_in(host);
  const std::vector<Witness> of_batch = links_in(batch);
  if (of_host.empty() && of_batch.empty()) return find_unnamed_doubles(host, batch);
  const Links links(of_host, of_batch, hosts_of(batch));
  const std::map<Symbol, Symbol> names = take_out_carriers(links, host, batch);

  std::map<std::string, std::pair<Symbol, Interval>, std::less<>> doubles;
  for (const Usage& usage : history.usage) {
    const auto jobs = links.jobs.find({usage.project, usage.workload.str()});
    for (const std::string& id : jobs == links.jobs.end() ? std::set<std::string>() : jobs->second) {
      const Symbol node = names.contains(usage.nodes) ? names.at(usage.nodes) : usage.nodes;
      doubles.try_emplace(id, node, usage.when).first->second.second.widen(usage.when);
      if (id.empty() && names.contains(usage.nodes))
        history.witnesses.push_back(unnamed_job(jobs->first, usage.nodes, usage.when, batch));
    }
  }
  std::erase_if(batch.history.usage, [&](const Usage& job) {
    const auto found = doubles.find(job.workload.view());
    if (found == doubles.end() || !job.when.overlaps(found->second.second) || !is_on(job.nodes, found->second.first))
      return false;
    batch.history.stand_ins.push_back(job);
    return true;
  });
  std::ranges::copy(links.doubts, std::back_inserter(history.witnesses));
  if (links.jobs.empty()) find_unnamed_doubles(host, batch);
}

}  // namespace gpuacct::audit
