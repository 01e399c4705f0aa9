#include "gpuacct/billing/allocations.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <unordered_set>

#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

/// A cluster, with the allocation that counts for each of its projects, by the project's final name.
struct Home {
  Cluster* cluster = nullptr;
  std::unordered_set<Symbol> projects;
  std::map<Symbol, Symbol> names_by_id;
  std::map<Symbol, const Allocation*> allocations;
  /// For each project, its best allocation on each resource that may be this cluster.
  std::map<Symbol, std::map<Symbol, const Allocation*>> candidates;
  bool has_own_resource = false;  ///< Some allocation's resource is this cluster.

  explicit Home(Cluster& of) : cluster(&of) {
    for (const Holding& holding : of.snapshot.holdings) projects.insert(holding.project);
    for (const Usage& usage : of.history.usage) projects.insert(usage.project);
    for (const Quota& quota : of.snapshot.quotas) projects.insert(quota.project);
    for (const auto& [name, id] : of.history.project_ids) names_by_id[id] = name;
  }

  [[nodiscard]] Symbol name_for(const Allocation& allocation) const {
    const auto known = names_by_id.find(allocation.project_id);
    return known != names_by_id.end() ? known->second : allocation.project;
  }
  [[nodiscard]] bool is_named_by(const Allocation& allocation) const {
    return lower(cluster->name.str()) == lower(allocation.resource.str());
  }
  [[nodiscard]] bool has_id_of(const Allocation& allocation) const {
    return allocation.project_id != allocation.project &&
           (names_by_id.contains(allocation.project_id) || projects.contains(allocation.project_id));
  }
  [[nodiscard]] bool shows(const Allocation& allocation) const {
    return names_by_id.contains(allocation.project_id) || projects.contains(name_for(allocation)) ||
           projects.contains(allocation.project_id);
  }
  /// True if the allocation is for another project, which once had the name of one of this cluster's.
  [[nodiscard]] bool is_of_namesake(const Allocation& allocation) const {
    return !allocation.project_id.empty() && allocation.project_id != allocation.project &&
           !names_by_id.contains(allocation.project_id) && cluster->history.project_ids.contains(allocation.project);
  }
};

/// Orders a project's allocations so that the one that counts comes last. A renewal may stand beside the expired one.
bool counts_less(const Allocation& left, const Allocation& right) {
  if (left.ended != right.ended) return left.ended;
  return left.id != right.id ? natural_less(left.id.str(), right.id.str()) : left < right;
}

std::vector<Home*> homes_of(const Allocation& allocation, std::vector<Home>& homes) {
  std::vector<Home*> possible;
  for (Home& home : homes) {
    if (allocation.platform.value_or(home.cluster->platform) != home.cluster->platform) continue;
    if (home.is_named_by(allocation)) return {&home};
    possible.push_back(&home);
  }
  if (possible.size() > 1 || !allocation.platform)
    std::erase_if(possible, [&](const Home* home) { return !home->shows(allocation); });
  return possible;
}

/// Reports that the resources do not show which allocation is the project's on this cluster.
void report_unsettled(const Home& home, Symbol project, const std::vector<const Allocation*>& found, Topic topic) {
  Cluster& cluster = *home.cluster;
  std::vector<std::string> resources;
  resources.reserve(found.size());
  for (const Allocation* allocation : found) resources.push_back(allocation->resource.str());
  const std::string text = fmt::format(
      "{0}: {1} is allocated on {2}, and nothing shows {3}; give the allocations under 'coldfront' in the "
      "configuration, "
      "with 'resources: {{RESOURCE: {0}}}'",
      cluster.name.str(), quote(project.str()), join(resources, " and "),
      found.size() > 1 ? "which of them is this cluster"
                       : "that this resource is this cluster, whose other allocations are on another");
  cluster.topics.notes(topic).incomplete({"allocation-unsettled", cluster.name}, "{}", text);
}

/// The projects that have usage, and no PI in the projects table.
std::unordered_set<Symbol> projects_without_payer(const Cluster& cluster, const ProjectTable& table) {
  std::unordered_set<Symbol> projects;
  for (const Usage& usage : cluster.history.usage) {
    const auto is_open = [&](Instant at) { return table.liability(cluster.name, usage.project, at).payer.pi.empty(); };
    if (!projects.contains(usage.project) && (is_open(usage.when.start) || is_open(usage.when.end - 1)))
      projects.insert(usage.project);
  }
  return projects;
}

/// Picks each project's allocation among those of several resources. Returns those that are not for the cluster.
std::vector<const Allocation*> settle(Home& home, const ProjectTable& table) {
  std::vector<const Allocation*> strays;
  std::optional<std::unordered_set<Symbol>> without_payer;
  for (const auto& [project, by_resource] : home.candidates) {
    std::vector<const Allocation*> found;
    for (const auto& [resource, allocation] : by_resource) found.push_back(allocation);
    const auto narrow = [&](bool (Home::*fits)(const Allocation&) const) {
      const auto is_other = [&](const Allocation* allocation) { return !(home.*fits)(*allocation); };
      if (std::ranges::all_of(found, is_other)) return false;
      std::ranges::copy_if(found, std::back_inserter(strays), is_other);
      std::erase_if(found, is_other);
      return true;
    };
    const bool is_sure = narrow(&Home::is_named_by) || narrow(&Home::has_id_of);
    const Allocation* const last = std::ranges::max(
        found, [](const Allocation* left, const Allocation* right) { return counts_less(*left, *right); });
    const auto agrees = [&](const Allocation* other) {
      return std::tie(other->pi, other->cost_code, other->project_id) ==
             std::tie(last->pi, last->cost_code, last->project_id);
    };
    const auto has_same_limit = [&](const Allocation* other) { return other->gpus == last->gpus; };
    if (is_sure || (!home.has_own_resource && std::ranges::all_of(found, agrees))) {
      home.allocations[project] = last;
      if (!is_sure && home.shows(*last) && !std::ranges::all_of(found, has_same_limit))
        report_unsettled(home, project, found, Topic::quotas);
    } else if (home.shows(*last)) {
      if (!without_payer) without_payer = projects_without_payer(*home.cluster, table);
      if (without_payer->contains(project)) report_unsettled(home, project, found, Topic::history);
      if (std::ranges::any_of(found, [](const Allocation* allocation) { return allocation->gpus.has_value(); }))
        report_unsettled(home, project, found, Topic::quotas);
    } else {
      strays.insert(strays.end(), found.begin(), found.end());
    }
  }
  return strays;
}

void name_projects(const Home& home) {
  std::map<Symbol, Symbol> names;
  for (const auto& [name, allocation] : home.allocations) {
    if (name != allocation->project_id) names[allocation->project_id] = name;
  }
  const auto rename = [&](auto& records) {
    for (auto& record : records) {
      if (const auto found = names.find(record.project); found != names.end()) record.project = found->second;
    }
  };
  if (names.empty()) return;
  Cluster& cluster = *home.cluster;
  for (Finding& finding : cluster.snapshot.findings) {
    if (names.contains(finding.project))
      finding.subject = replace_all(finding.subject, finding.project.str(), names.at(finding.project).str());
  }
  rename(cluster.snapshot.findings);
  rename(cluster.snapshot.holdings);
  rename(cluster.snapshot.waiting);
  rename(cluster.history.usage);
  for (Guess& guess : cluster.history.guesses) {
    if (names.contains(guess.usage.project)) guess.usage.project = names.at(guess.usage.project);
  }
}

Payer payer_of(const Allocation& allocation) {
  return {.pi = allocation.pi, .cost_code = allocation.cost_code, .project_id = allocation.project_id};
}

Quota quota_of(const Allocation& allocation, Symbol project) {
  Quota quota{.project = project,
              .scope = Symbol("allocation " + allocation.id.str()),
              .metric = allocation.metric,
              .unit = Unit{.resource = allocation.metric, .cut = Cut::whole()}};
  if (allocation.gpus >= 0) quota.limit = allocation.gpus;
  if (allocation.ended) quota.reach.words = fmt::format("its status is {}", allocation.status.str());
  return quota;
}

/// A limit on GPUs counts neither MIG slices nor virtual GPUs.
Fraction gpus_in(const Holding& holding) {
  Fraction gpus;
  for (const Placement& placement : holding.placements) {
    for (const auto& [unit, units, portion] : placement.claims) {
      if (unit.cut.mig.empty() && unit.cut.sharing != Sharing::vgpu) gpus += units;
    }
  }
  return gpus;
}

Finding expired(const Holding& holding, const Allocation& allocation) {
  return {
      .check = Symbol("allocation-expired"),
      .subject = fmt::format("{}/{}", holding.project.str(), holding.owner.name),
      .message = fmt::format("it holds GPUs under allocation {}, whose status is {}", allocation.id.str(),
                             allocation.status.str()),
      .fix = "renew the allocation" + (holding.owner.stop.command.empty() ? "" : ", or: " + holding.owner.stop.command),
      .project = holding.project,
      .nodes = holding.placements.empty() ? Symbol() : holding.placements.front().nodes,
      .holding = holding.id};
}

void add_limits(const Home& home) {
  Cluster& cluster = *home.cluster;
  std::map<Symbol, Quota> quotas;
  for (const auto& [project, allocation] : home.allocations) {
    if (!allocation->gpus) continue;
    quotas[project] = quota_of(*allocation, project);
    if (cluster.topics.has(Topic::holdings)) quotas[project].used = 0;
  }
  std::unordered_set<std::string> reported;
  for (Holding& holding : cluster.snapshot.holdings) {
    if (const auto found = quotas.find(holding.project); found != quotas.end()) {
      holding.draws.push_back({found->second.scope, found->second.metric, gpus_in(holding)});
      add_known(found->second.used, holding.draws.back().amount);
    }
    const auto found = home.allocations.find(holding.project);
    if (found == home.allocations.end() || !found->second->ended) continue;
    Finding finding = expired(holding, *found->second);
    if (reported.insert(finding.subject).second) cluster.snapshot.findings.push_back(std::move(finding));
  }
  for (auto& [project, quota] : quotas) cluster.snapshot.quotas.push_back(std::move(quota));
  if (!quotas.empty()) cluster.topics.mark(Topic::quotas);
}

/// Moves the clusters' allocations into one list. A cluster that had nothing else is removed, and its notes are
/// returned.
Topics gather(std::vector<Cluster>& clusters, std::vector<Allocation>& allocations) {
  Topics left;
  std::erase_if(clusters, [&](const Cluster& cluster) {
    std::ranges::copy(cluster.snapshot.allocations, std::back_inserter(allocations));
    const bool only_carries =
        !cluster.snapshot.allocations.empty() && !cluster.topics.has(Topic::nodes) && !has_history(cluster);
    if (only_carries) left.add(cluster.topics);
    return only_carries;
  });
  for (Cluster& cluster : clusters) cluster.snapshot.allocations.clear();
  return left;
}

}  // namespace

void apply_allocations(std::vector<Cluster>& clusters, std::vector<Allocation> allocations, bool keep_strays,
                       ProjectTable& projects) {
  const Topics carried = gather(clusters, allocations);
  for (const Cluster& cluster : clusters) {
    for (const auto& [name, id] : cluster.history.project_ids) projects.learn(cluster.name, name, {.project_id = id});
  }
  if (allocations.empty()) return;
  std::ranges::sort(allocations, counts_less);
  std::vector<Home> homes(clusters.begin(), clusters.end());
  std::map<std::pair<Symbol, Platform>, std::map<Symbol, Quota>> strays;
  const auto add_stray = [&](const Allocation& allocation) {
    if (keep_strays && allocation.gpus && allocation.platform)
      strays[{allocation.resource, *allocation.platform}][allocation.project] =
          quota_of(allocation, allocation.project);
  };
  for (const Allocation& allocation : allocations) {
    const std::vector<Home*> found = homes_of(allocation, homes);
    for (Home* home : found) {
      home->has_own_resource = home->has_own_resource || home->is_named_by(allocation);
      if (!home->is_of_namesake(allocation))
        home->candidates[home->name_for(allocation)][allocation.resource] = &allocation;
    }
    if (found.empty()) add_stray(allocation);
  }
  std::vector<const Allocation*> declined;
  for (Home& home : homes) std::ranges::copy(settle(home, projects), std::back_inserter(declined));
  for (const Allocation* allocation : declined) {
    const auto has_it = [&](const Home& home) {
      const auto found = home.allocations.find(home.name_for(*allocation));
      return found != home.allocations.end() && found->second == allocation;
    };
    if (std::ranges::none_of(homes, has_it)) add_stray(*allocation);
  }
  for (const Home& home : homes) {
    name_projects(home);
    add_limits(home);
    for (const auto& [project, allocation] : home.allocations) {
      projects.learn(home.cluster->name, project, payer_of(*allocation));
    }
    for (const auto& [name, id] :
         home.cluster->history.project_ids) {  // Those that were renamed, by their other names.
      const auto found = home.allocations.find(home.names_by_id.at(id));
      if (found != home.allocations.end() && found->second->project_id == id)
        projects.learn(home.cluster->name, name, payer_of(*found->second));
    }
  }
  for (const auto& [key, quotas] : strays) {
    Cluster& cluster = clusters.emplace_back(Cluster{.name = key.first, .platform = key.second});
    cluster.topics.mark(Topic::quotas);
    for (const auto& [project, quota] : quotas) cluster.snapshot.quotas.push_back(quota);
  }
  for (Cluster& cluster : clusters) cluster.topics.add(carried);
}

}  // namespace gpuacct
