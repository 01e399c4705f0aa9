#include "unaccounted.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "gpuacct/base/hostlist.h"

namespace gpuacct::slurm {
namespace {

using Offers = std::map<Witness, std::set<std::string>>;

/// Each with the nodes that have it.
Offers offers_of(const std::map<Symbol, NodeRecord>& nodes) {
  Offers offers;
  for (const auto& [name, record] : nodes) {
    for (const Symbol resource : record.untracked_shares) {
      const Symbol advice(
          fmt::format("is offered and not in the nodes' CfgTRES, so jobs that hold it are not counted; add gres/{} to "
                      "AccountingStorageTRES, and list the time until then in accepted_differences",
                      resource.str()));
      offers[{.subject = resource, .source = Symbol("a node's Gres"), .advice = advice}].insert(name.str());
    }
    for (const Witness& stranger : record.strangers) {
      // Accounting has the GPUs that are missing only from a node's Gres.
      if (stranger.kind == Witness::Kind::unread && stranger.advice.empty()) offers[stranger].insert(name.str());
    }
  }
  return offers;
}

/// By project, the time in which jobs that seem to hold nothing ran on the `hosts`, or on nodes that are not named.
std::map<Symbol, IntervalSet> time_of_empty_jobs(const Accounting& accounting, const std::set<std::string>& hosts) {
  std::map<Symbol, IntervalSet> times;
  std::unordered_map<Symbol, bool> is_there;
  const auto add = [&](const Usage& usage) {
    if (!usage.request->claims.empty() || usage.when.empty()) return;
    const auto [known, is_new] = is_there.try_emplace(usage.nodes, usage.nodes.empty());
    if (is_new && !usage.nodes.empty()) {
      known->second = std::ranges::any_of(expand_hostlist(usage.nodes.str()),
                                          [&](const std::string& host) { return hosts.contains(host); });
    }
    if (known->second) times[usage.project].add(usage.when);
  };
  for (const SacctOutput& output : accounting.outputs) {
    std::ranges::for_each(output.runs.usage, add);
    for (const Run& run : output.running) add(run.usage);
  }
  return times;
}

}  // namespace

std::vector<Witness> unaccounted(const std::map<Symbol, NodeRecord>& nodes, const Accounting& accounting,
                                 const ReadOptions& options) {
  std::vector<Witness> found;
  for (const auto& [offer, hosts] : offers_of(nodes)) {
    Witness witness = offer;
    witness.nodes = Symbol(compress_hostlist({hosts.begin(), hosts.end()}));
    // Nodes that are collected on their own bear on the jobs of the months that are being billed.
    if (accounting.outputs.empty()) {
      const TimeZone utc;
      witness.when =
          options.stated_period.value_or(Interval{.start = utc.month_of(utc.month_of(options.now).start - 1).start});
      found.push_back(witness);
    }
    for (const auto& [project, time] : time_of_empty_jobs(accounting, hosts)) {
      witness.project = project;
      for (const Interval when : time.intervals()) found.emplace_back(witness).when = when;
    }
  }
  return found;
}

}  // namespace gpuacct::slurm
