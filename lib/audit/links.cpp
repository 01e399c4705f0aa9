#include "links.h"

#include <algorithm>

#include "gpuacct/base/hostlist.h"

namespace gpuacct::audit {

using Kind = Witness::Kind;

Links::Links(const std::vector<Witness>& witnesses, const std::unordered_set<Symbol>& batch_nodes) {
  // The batch node may have the host node's name, and not the one that the workload's name suggests.
  const auto node_of = [&](const Witness& each) {
    return !batch_nodes.contains(each.source) && batch_nodes.contains(each.nodes) ? each.nodes : each.source;
  };
  std::map<Symbol, std::set<Symbol>> projects;  // The projects that claim to run each batch node.
  std::set<Symbol> known;
  for (const Witness& each : witnesses) {
    if (each.kind == Kind::is_job) jobs[{each.project, each.subject.str()}].insert(each.source.str());
    if (each.kind != Kind::runs_node || !batch_nodes.contains(node_of(each))) continue;
    (each.subject.empty() ? managed : carried)[each.nodes] = node_of(each);
    if (each.subject.empty()) continue;
    projects[node_of(each)].insert(each.project);
    known.insert(each.project);
    carriers[{each.project, each.subject.str()}] = node_of(each);
  }
  for (const Witness& each : witnesses) {
    // The batch cluster's history may lack a node that ran no job. It is enough that it has another node of that
    // project.
    if (each.kind != Kind::runs_node || each.subject.empty() || !known.contains(each.project)) continue;
    carriers.try_emplace({each.project, each.subject.str()}, each.source);
    if (projects[node_of(each)].size() < 2) continue;
    doubts.push_back(
        unsettled(node_of(each), {}, each.when,
                  "is a node that workloads of several projects claim to run, and none of them is billed"));
  }
}

std::set<std::string> Links::jobs_of(Symbol project, std::string name) const {
  const auto found = jobs.find({project, std::move(name)});
  return found == jobs.end() ? std::set<std::string>() : found->second;
}

std::vector<Claim> Proxy::take_from(Symbol nodes, std::vector<Claim>& claims) const {
  Fraction wanted;
  for (const std::string& host : expand_hostlist(nodes.str())) {
    if (units.contains(Symbol(host))) wanted += units.at(Symbol(host));
  }
  std::vector<Claim> taken;
  for (Claim& claim : claims) {
    const Fraction part = std::min(wanted, claim.units);
    if (!part.is_zero()) taken.emplace_back(claim).units = part;
    claim.units -= part;
    wanted -= part;
  }
  std::erase_if(claims, [](const Claim& claim) { return claim.units.is_zero(); });
  return taken;
}

bool take_part(const std::vector<Claim>& claims, std::vector<Pool>& pools) {
  std::vector<Pool> rest = pools;
  for (const Claim& claim : claims) {
    for (Pool& pool : rest) {
      if (!claim.unit.is_met_by(pool.unit) || !pool.capacity || pool.capacity == 0) continue;
      const std::int64_t left = std::max<std::int64_t>(0, *pool.capacity - claim.units.to_integer());
      if (pool.cards) pool.cards = (Fraction(left, *pool.capacity) * *pool.cards).ceil().to_integer();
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

Witness unsettled(Symbol subject, Symbol nodes, Interval when, const std::string& why) {
  return {.subject = subject, .source = Symbol("two schedulers"), .nodes = nodes, .when = when, .advice = Symbol(why)};
}

Witness unnamed_job(Symbol project, Symbol node, Interval when, const Cluster& batch) {
  return unsettled(project, node, when,
                   fmt::format("has workloads that are also jobs of {} and do not say which, so both count; make the "
                               "jobs' account not billable, and list this in accepted_differences",
                               batch.name.str()));
}

Witness counted_in(const Cluster& batch, Symbol node) {
  return {.kind = Kind::counted_elsewhere, .subject = node, .source = batch.name, .nodes = node};
}

}  // namespace gpuacct::audit
