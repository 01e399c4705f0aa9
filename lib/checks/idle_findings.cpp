#include <map>
#include <set>

#include "gpuacct/inventory/holders.h"
#include "gpuacct/utilisation/idle.h"
#include "waste.h"

namespace gpuacct {
namespace {

Finding describe(const Idle& idle, const std::string& currency) {
  const WorkloadUse& row = idle.workload;
  const HeldSpan& last = row.held_spans.back();
  const std::string cost =
      last.list_price ? fmt::format(", at {} {} a day", (*last.list_price * last.paid * 24).decimal(2, 2), currency)
                      : "";
  return {.check = Symbol("idle"),
          .subject = (row.project.empty() ? "" : row.project.str() + "/") + row.workload,
          .message = fmt::format("has left {}{} idle since {} or before{}", describe_gpus(row.product, last.cards),
                                 last.nodes.empty() ? "" : " on " + last.nodes.str(), rfc3339(idle.when.start), cost),
          .fix = "ask whether it is still needed",
          .project = row.project,
          .nodes = last.nodes};
}

/// Stopping an owner stops all of it, so one with a part that is not known to be idle is never offered for that.
void add_cluster(const Cluster& cluster, const std::vector<Idle>& all, const Terms& terms,
                 std::vector<ClusterFinding>& findings) {
  const OwnerIndex owners(cluster);
  const auto holding_of = [&](const Idle& idle) { return owners.find(idle.workload.project, idle.workload.workload); };
  std::map<OwnerKey, std::set<const Holding*>> idle_parts;
  for (const Idle& idle : all) {
    if (const Holding* const holding = holding_of(idle)) idle_parts[OwnerKey(*holding)].insert(holding);
  }
  for (const Idle& idle : all) {
    Finding finding = describe(idle, terms.currency);
    const Holding* const holding = holding_of(idle);
    if (holding == nullptr) {
      finding.message = idle.workload.workload + " " + finding.message;
      findings.push_back({&cluster, std::move(finding)});
      continue;
    }
    const auto& [parts, is_kept] = owners.holdings_of_owner(*holding);
    if (is_kept) continue;
    const bool all_idle = idle_parts.at(OwnerKey(*holding)).size() == parts.size();
    finding.subject = holding->project.str() + "/" + owner_name(*holding);
    finding.message =
        fmt::format("{}{} {}", parts.size() > 1 ? holding->id + " of " : "", describe_owner(*holding), finding.message);
    const Stop& stop = holding->owner.stop;
    finding.fix = !all_idle              ? "its other parts are busy or unread; see whether it needs them all"
                  : stop.command.empty() ? stop.caveat
                                         : stop.command;
    if (all_idle) finding.holding = holding->id;
    findings.push_back({&cluster, std::move(finding)});
  }
}

}  // namespace

std::vector<ClusterFinding> find_idlers(std::span<const Cluster> clusters, const Terms& terms,
                                        const CheckOptions& options, Filter& filter, Notes& notes) {
  std::vector<ClusterFinding> findings;
  for (const Cluster& cluster : clusters) {
    if (cluster.history.readings.empty() || !options.idle_for) continue;
    const std::vector<Idle> idle =
        find_idle(cluster, *options.idle_for, {.now = options.now}, terms, filter, notes, Notes::Level::warning);
    add_cluster(cluster, idle, terms, findings);
  }
  return findings;
}

}  // namespace gpuacct
