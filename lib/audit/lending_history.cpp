#include <algorithm>
#include <unordered_map>

#include "lending.h"
#include "links.h"
#include "machines.h"

namespace gpuacct::audit {
namespace {

/// The longest delay with which samples show a workload's start or end, compared with its job's.
constexpr Seconds lag = 20 * minute;

/// Gathers the links to other clusters, also from a snapshot that was given beside the history.
void add_links(const Cluster& cluster, std::vector<Witness>& found) {
  for (const auto* const witnesses : {&cluster.history.witnesses, &cluster.snapshot.witnesses}) {
    std::ranges::copy_if(*witnesses, std::back_inserter(found),
                         [](const Witness& each) { return each.kind >= Witness::Kind::runs_node; });
  }
}

/// Where no label links the clusters, reports workloads that start and end together with a job on a host of the same
/// name.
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

/// Takes the carriers out of the billed usage. Returns the batch cluster's name for each host node that it uses.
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
    history.witnesses.push_back(counted_in(batch, node));
    if (!in_part.contains(node))
      history.lent[node].add(carried.contains(node) ? carried.at(node).first : IntervalSet(Interval()));
  }
  return names;
}

/// Takes the GPUs of the host's workloads out of their proxy jobs. A job keeps any others, as when it has a whole node
/// to itself. Returns the jobs' nodes.
std::set<Symbol> set_proxies_aside(const std::map<std::string, Proxy, std::less<>>& proxies, History& batch) {
  std::set<Symbol> nodes;
  std::erase_if(batch.usage, [&](Usage& job) {
    const auto proxy = proxies.find(job.workload.view());
    if (proxy == proxies.end() || !job.when.overlaps(proxy->second.when)) return false;
    Request rest = *job.request;
    const std::vector<Claim> taken = proxy->second.take_from(job.nodes, rest.claims);
    if (taken.empty()) return false;
    for (const auto& [node, units] : proxy->second.units) nodes.insert(node);
    batch.stand_ins.emplace_back(job).request = intern({.claims = taken});
    if (rest.claims.empty()) return true;
    const Fraction part = units_of(rest.claims) / units_of(job.request->claims);
    rest.cpus = rest.cpus * part;
    rest.memory = rest.memory * part;
    if (rest.billing) rest.billing = *rest.billing * part;
    job.request = intern(std::move(rest));
    return false;
  });
  return nodes;
}

}  // namespace

void join_history(Cluster& host, Cluster& batch) {
  if (!has_history(host) || !has_history(batch)) return;
  History& history = host.history;
  std::vector<Witness> witnesses;
  add_links(host, witnesses);
  add_links(batch, witnesses);
  if (witnesses.empty()) return find_unnamed_doubles(host, batch);
  const Links links(witnesses, hosts_of(batch));
  const std::map<Symbol, Symbol> names = take_out_carriers(links, host, batch);

  std::map<std::string, Proxy, std::less<>> proxies;
  std::set<Workload> counted;  // A workload may have several records, and its GPUs do not change.
  for (const Usage& usage : links.jobs.empty() ? std::span<const Usage>() : history.usage) {
    for (const std::string& id : links.jobs_of(usage.project, usage.workload.str())) {
      Proxy& proxy = proxies[id];
      proxy.when.widen(usage.when);
      if (counted.emplace(usage.project, usage.workload.str() + " " + id).second)
        proxy.units[names.contains(usage.nodes) ? names.at(usage.nodes) : usage.nodes] +=
            units_of(usage.request->claims);
      if (id.empty() && names.contains(usage.nodes))
        history.witnesses.push_back(unnamed_job(usage.project, usage.nodes, usage.when, batch));
    }
  }
  const std::set<Symbol> shared = set_proxies_aside(proxies, batch.history);
  for (const Symbol node : shared.empty() ? std::unordered_set<Symbol>() : hosts_of(host)) {
    if (shared.contains(node) && !names.contains(node)) history.lent[node].add(Interval());
  }
  std::ranges::copy(links.doubts, std::back_inserter(history.witnesses));
  if (links.jobs.empty()) find_unnamed_doubles(host, batch);
}

void doubt_other_carriers(Cluster& host) {
  std::vector<Witness> witnesses;
  add_links(host, witnesses);
  std::set<Workload> carriers;
  for (const Witness& each : witnesses) {
    if (each.kind == Witness::Kind::runs_node) carriers.emplace(each.project, each.subject.str());
  }
  for (const Usage& usage : carriers.empty() ? std::span<const Usage>() : host.history.usage) {
    if (usage.request->claims.empty() || !carriers.contains({usage.project, usage.workload.str()})) continue;
    host.history.witnesses.push_back(
        unsettled(usage.project, usage.nodes, usage.when,
                  "has workloads that run Slurm nodes, which no Slurm cluster in the input has, so they and their "
                  "Slurm jobs may both be billed; add the output of 'scontrol show node', or if those jobs are not "
                  "billed, list this in accepted_differences"));
  }
}

}  // namespace gpuacct::audit
