#include <algorithm>
#include <set>

#include "gpuacct/base/text.h"
#include "steps.h"

namespace gpuacct::history {
namespace {

/// A project with an id can be renamed, or deleted and then known by its id alone. Time that was already collected
/// keeps the old name, so that neither changes a closed month.

using Names = std::map<Instant, Symbol>;

Names::const_iterator name_at(const Names& names, Instant at) {
  const auto next = names.upper_bound(at);
  return next == names.begin() ? next : std::prev(next);
}

/// Splits each record where its project's name changes. The later part is appended, so the loop reaches it and may
/// split it again.
void cut_at_changes(const ProjectTimelines& projects, std::vector<Usage>& records) {
  for (std::size_t index = 0; index < records.size(); ++index) {
    const Usage usage = records[index];
    const auto names = projects.names.find(usage.project);
    if (names == projects.names.end()) continue;
    const auto next = std::next(name_at(names->second, usage.when.start));
    if (next == names->second.end() || next->first >= usage.when.end) continue;
    records[index].when.end = next->first;
    records.emplace_back(usage).when.start = next->first;
  }
}

/// The projects that had this name by the end of the period, or else the first project to take it later. So a later
/// project with the same name changes nothing.
std::set<Symbol> bearers_of(const ProjectTimelines& projects, Symbol name, Interval period) {
  std::map<Instant, std::set<Symbol>> by_turn;
  for (const Symbol id : projects.ids.at(name)) {
    const Names& names = projects.names.at(id);
    const auto taken = std::ranges::find(names, name, &Names::value_type::second);
    // A project's first name is dated one second early. An undated name ranks after those taken in time and before
    // those taken later.
    const bool is_in_time = taken != names.end() && taken->first + 1 < period.end;
    by_turn[is_in_time ? distant_past : taken == names.end() ? period.start : taken->first].insert(id);
  }
  return by_turn.begin()->second;
}

/// For each listing, the end of the time that the listings collected before it cover.
std::map<const Observation*, Instant> time_reached(const Observations& observations) {
  std::map<const Observation*, Instant> reached;
  Instant end;
  for (const Observation* observation : observations.all) {
    if (observation->kind != Observation::Kind::machines) continue;
    reached[observation] = end;
    end = std::max(end, observation->covers.extent().end);
  }
  return reached;
}

}  // namespace

void add_project_names(Reports reports, const Observations& observations, const Rules& rules, Past& past) {
  std::vector<const Report*> in_order;
  for (const Report& report : reports) {
    if (!report.records.projects.empty()) in_order.push_back(&report);
  }
  std::ranges::stable_sort(in_order, {}, [](const Report* report) { return report->first().number; });
  const auto reached = time_reached(observations);
  ProjectTimelines& projects = past.projects;
  for (const Report* report : in_order) {
    const Instant since = reached.at(&report->first());
    const auto goes_further = [&](const Observation* by) {
      return by->batch <= rules.names_until && by->covers.extent().end > since;
    };
    const bool has_new_time = std::ranges::any_of(report->by, goes_further);
    std::vector<ProjectName> named = report->records.projects;
    std::ranges::stable_sort(
        named, {}, [](const ProjectName& project) { return std::pair(project.since == distant_past, project.since); });
    for (const ProjectName& project : named) {
      Names& names = projects.names[project.id];
      if (!names.empty() && report->first().batch > rules.names_until) continue;
      if (names.empty()) {
        names[project.since.value_or(since - 1)] = project.name;
      } else if (project.since ? project.since != distant_past : has_new_time) {
        if (names.rbegin()->second != project.name) names[project.since.value_or(since)] = project.name;
      }
      std::vector<Symbol>& ids = projects.ids[project.name];
      if (std::ranges::count(ids, project.id) == 0) ids.push_back(project.id);
    }
  }
}

void name_projects(const ProjectTimelines& projects, Interval period, Cluster& cluster) {
  if (projects.names.empty()) return;
  History& history = cluster.history;
  cut_at_changes(projects, history.usage);
  const auto name_of = [&](const Usage& usage) {
    const auto names = projects.names.find(usage.project);
    return names == projects.names.end() ? Symbol() : name_at(names->second, usage.when.start)->second;
  };
  std::map<Symbol, std::set<Symbol>> in_use;
  std::set<Symbol> ids_in_use;
  for (const Usage& usage : history.usage) {
    if (!usage.when.overlaps(period)) continue;
    in_use[name_of(usage)].insert(usage.project);
    ids_in_use.insert(usage.project);
  }
  for (const auto& [name, ever] : projects.ids) {
    const std::set<Symbol> bearers = bearers_of(projects, name, period);
    if (bearers.size() == 1) history.project_ids[name] = *bearers.begin();
    for (const Symbol id : bearers) {
      const Symbol present = name_at(projects.names.at(id), period.end - 1)->second;
      if (ids_in_use.contains(id) && present != name) history.former_names.push_back({name, id, present});
    }
  }
  const auto rename = [&](Usage& usage) {
    Symbol name = name_of(usage);
    if (name.empty()) return;
    if (in_use[name].size() > 1) {
      cluster.topics.notes(Topic::history)
          .warn({"project-name-reused", cluster.name},
                "{}: several projects had the name {} in this period, so each has its id added; name them by id in the "
                "projects table",
                cluster.name.str(), quote(name.str()));
      name = Symbol(fmt::format("{} ({})", name.str(), usage.project.str()));
    }
    if (usage.when.overlaps(period)) history.project_ids[name] = usage.project;
    usage.project = name;
  };
  for (Guess& guess : history.guesses) rename(guess.usage);
  for (Usage& usage : history.usage) rename(usage);
}

}  // namespace gpuacct::history
