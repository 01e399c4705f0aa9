#include "project_names.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

/// Each name holds from its instant until the next, and the first also before.
using Names = std::map<Instant, Symbol>;

struct Projects {
  std::map<Symbol, Names> names;           ///< By id.
  std::map<Symbol, std::set<Symbol>> ids;  ///< Of all that have had the name.
};

/// A project that came after the tables were frozen has the first name that was learned.
Projects read_projects(Ledger& ledger, const std::vector<std::int64_t>& ids, std::optional<std::int64_t> tables_id) {
  Projects projects;
  std::map<Symbol, Symbol> undated;
  for (Rows rows = ledger.query("SELECT project, id, since, terms, cluster FROM project_ids ORDER BY rowid");
       rows.next();) {
    const Symbol name = rows.symbol(0);
    const Symbol id = rows.symbol(1);
    const bool is_later = tables_id && rows.integer(3) >= *tables_id && projects.names.contains(id);
    if (is_later || std::ranges::count(ids, rows.integer(4)) == 0) continue;
    (rows.is_null(2) ? undated[id] : projects.names[id][{rows.integer(2)}]) = name;
    projects.ids[name].insert(id);
  }
  for (const auto& [id, name] : undated) projects.names.try_emplace(id, Names{{distant_past, name}});
  return projects;
}

Names::const_iterator name_at(const Names& names, Instant at) {
  const auto next = names.upper_bound(at);
  return next == names.begin() ? next : std::prev(next);
}

/// Cuts the records where their projects' names change. The later part goes to the back, and has its turn there.
void cut_at_changes(const Projects& projects, std::vector<Usage>& records) {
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

/// The projects that had a name by the end of the period, or else the first to take it later. So a namesake that comes
/// later changes nothing.
std::set<Symbol> bearers_of(const Projects& projects, Symbol name, Interval period) {
  std::map<Instant, std::set<Symbol>> by_turn;
  for (const Symbol id : projects.ids.at(name)) {
    const Names& names = projects.names.at(id);
    const auto taken = std::ranges::find(names, name, &Names::value_type::second);
    // A first name is dated a second early. One without a date comes between the two kinds.
    const bool is_in_time = taken != names.end() && taken->first + 1 < period.end;
    by_turn[is_in_time ? distant_past : taken == names.end() ? period.start : taken->first].insert(id);
  }
  return by_turn.begin()->second;
}

/// True if `others` together state every field that `entry` states.
bool is_replaced(const ProjectEntry& entry, const std::vector<const ProjectEntry*>& others) {
  const auto is_kept = [&](auto states) { return !states(&entry) || std::ranges::any_of(others, states); };
  return is_kept([](const ProjectEntry* one) { return !one->payer.pi.empty(); }) &&
         is_kept([](const ProjectEntry* one) { return !one->payer.institution.empty(); }) &&
         is_kept([](const ProjectEntry* one) { return !one->payer.cost_code.empty(); }) &&
         is_kept([](const ProjectEntry* one) { return one->billable.has_value(); }) &&
         is_kept([](const ProjectEntry* one) { return one->discount.has_value(); });
}

/// An entry under a project's former name stops holding for it once another project has had that name.
void report_lost_entries(const Projects& projects, const std::set<Symbol>& in_use, const ProjectTable& table,
                         Interval period, Cluster& cluster) {
  std::map<Symbol, std::vector<const ProjectEntry*>> reaching;
  std::vector<const ProjectEntry*> entries;
  for (const ProjectEntry& entry : table.entries()) {
    if (!entry.when.overlaps(period) || (!entry.cluster.empty() && entry.cluster != cluster.name)) continue;
    const auto id = cluster.history.project_ids.find(entry.project);
    reaching[id != cluster.history.project_ids.end() ? id->second : entry.project].push_back(&entry);
    if (projects.ids.contains(entry.project)) entries.push_back(&entry);
  }
  for (const ProjectEntry* entry : entries) {
    for (const Symbol id : bearers_of(projects, entry->project, period)) {
      const Symbol name = name_at(projects.names.at(id), period.end - 1)->second;
      if (!in_use.contains(id) || is_replaced(*entry, reaching[id]) || name == entry->project) continue;
      cluster.topics.notes(Topic::history)
          .warn({"project-name-reused", entry->origin},
                "{}: another project has had the name {} too, so this entry no longer holds for {}; name it by its id, "
                "{}",
                entry->origin, quote(entry->project.str()), quote(name.str()), id.str());
    }
  }
}

}  // namespace

void store_project_names(Ledger& ledger, const Cluster& cluster, std::int64_t id,
                         const std::vector<std::int64_t>& ids) {
  if (cluster.history.project_ids.empty()) return;
  Instant reached;
  for (const std::int64_t each : ids)
    reached = std::max(reached, {ledger.number("SELECT max(end) FROM coverage WHERE cluster = ?", each)});
  const bool is_latest = !cluster.history.coverage.empty() && cluster.history.coverage.extent().end > reached;
  const Projects known = read_projects(ledger, ids, std::nullopt);
  const std::string insert = "INSERT INTO project_ids SELECT ?, ?, ?, ?, coalesce(max(terms), 0) FROM frozen_files";
  for (const auto& [name, own_id] : cluster.history.project_ids) {
    const auto names = known.names.find(own_id);
    if (names == known.names.end()) {
      ledger.run(insert, id, name, own_id, reached - 1);
    } else if (is_latest && names->second.rbegin()->second != name) {
      ledger.run(insert, id, name, own_id, reached);
    } else if (ledger.number("SELECT 1 FROM project_ids WHERE cluster = ? AND project = ? AND id = ?", id, name,
                             own_id) == 0) {
      ledger.run(insert, id, name, own_id, nullptr);
    }
  }
}

Usage by_project_id(Usage usage, const Cluster& cluster) {
  if (const auto id = cluster.history.project_ids.find(usage.project); id != cluster.history.project_ids.end())
    usage.project = id->second;
  return usage;
}

void apply_project_names(Ledger& ledger, const std::vector<std::int64_t>& ids, std::optional<std::int64_t> tables_id,
                         Interval period, const ProjectTable& table, Cluster& cluster) {
  const Projects projects = read_projects(ledger, ids, tables_id);
  if (projects.names.empty()) return;
  cut_at_changes(projects, cluster.history.usage);
  const auto name_of = [&](const Usage& usage) {
    const auto names = projects.names.find(usage.project);
    return names == projects.names.end() ? Symbol() : name_at(names->second, usage.when.start)->second;
  };
  std::map<Symbol, std::set<Symbol>> in_use;
  std::set<Symbol> ids_in_use;
  for (const Usage& usage : cluster.history.usage) {
    if (!usage.when.overlaps(period)) continue;
    in_use[name_of(usage)].insert(usage.project);
    ids_in_use.insert(usage.project);
  }
  for (const auto& [name, ever] : projects.ids) {
    if (const auto bearers = bearers_of(projects, name, period); bearers.size() == 1)
      cluster.history.project_ids[name] = *bearers.begin();
  }
  for (Usage& usage : cluster.history.usage) {
    Symbol name = name_of(usage);
    if (name.empty()) continue;
    if (in_use[name].size() > 1) {
      cluster.topics.notes(Topic::history)
          .warn({"project-name-reused", cluster.name},
                "{}: several projects had the name {} in this period, so each has its id added; name them by id in the "
                "projects table",
                cluster.name.str(), quote(name.str()));
      name = Symbol(fmt::format("{} ({})", name.str(), usage.project.str()));
    }
    if (usage.when.overlaps(period)) cluster.history.project_ids[name] = usage.project;
    usage.project = name;
  }
  report_lost_entries(projects, ids_in_use, table, period, cluster);
}

}  // namespace gpuacct
