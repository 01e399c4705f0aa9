#include "gpuacct/checks/reclaim.h"

#include <map>
#include <set>

#include "gpuacct/inventory/owners.h"

namespace gpuacct {
namespace {

std::vector<Stop> stops_of(const OwnerHoldings& owned) {
  std::vector<Stop> stops;
  std::set<std::string_view> commands;
  for (const Holding* part : owned.parts) {
    if (commands.insert(part->owner.stop.command).second) stops.push_back(part->owner.stop);
  }
  return stops;
}

}  // namespace

std::vector<Reclaim> plan_reclaim(const std::vector<ClusterFinding>& findings) {
  std::map<const Cluster*, OwnerIndex> indexes;
  std::map<std::pair<Symbol, OwnerKey>, Reclaim> plan;
  for (const auto& [cluster, finding] : findings) {
    if (finding.holding.empty()) continue;
    const OwnerIndex& owners = indexes.try_emplace(cluster, *cluster).first->second;
    const Holding* const holding = owners.find(finding.project, finding.holding);
    if (holding == nullptr || owners.holdings_of_owner(*holding).is_kept) continue;
    Reclaim& reclaim = plan[{cluster->name, OwnerKey(*holding)}];
    if (reclaim.holding == nullptr)
      reclaim = {.cluster = cluster, .holding = holding, .stops = stops_of(owners.holdings_of_owner(*holding))};
    reclaim.reasons.push_back(finding.message);
  }
  std::vector<Reclaim> steps;
  steps.reserve(plan.size());
  for (auto& [key, reclaim] : plan) steps.push_back(std::move(reclaim));
  return steps;
}

}  // namespace gpuacct
