#include "project_names.h"

#include <algorithm>
#include <iterator>
#include <map>

namespace gpuacct {
namespace {

/// Each name holds from its instant until the next, and the first also before.
using Names = std::map<Instant, Symbol>;

struct Projects {
  std::map<Symbol, Names> names;  ///< By id.
  std::map<Symbol, Symbol> ids;   ///< By name or id. Empty for a name that several projects have had.
  std::map<Symbol, Symbol> latest_ids;
};

Projects read_projects(Ledger& ledger, const std::vector<std::int64_t>& ids) {
  Projects projects;
  for (const std::int64_t cluster : ids) {
    for (Rows rows =
             ledger.query("SELECT project, id, since FROM project_ids WHERE cluster = ? ORDER BY since", cluster);
         rows.next();) {
      const Symbol name = rows.symbol(0);
      const Symbol id = rows.symbol(1);
      if (!rows.is_null(2)) projects.names[id][{rows.integer(2)}] = name;
      projects.latest_ids[name] = id;
      projects.ids[id] = id;
      Symbol& known = projects.ids.try_emplace(name, id).first->second;
      if (known != id) known = {};
    }
  }
  return projects;
}

}  // namespace

void store_project_names(Ledger& ledger, const Cluster& cluster, std::int64_t id,
                         const std::vector<std::int64_t>& ids) {
  if (cluster.project_ids.empty()) return;
  Instant reached;
  for (const std::int64_t each : ids)
    reached = std::max(reached, {ledger.number("SELECT max(end) FROM coverage WHERE cluster = ?", each)});
  const bool is_latest = !cluster.coverage.empty() && cluster.coverage.extent().end > reached;
  const Projects known = read_projects(ledger, ids);
  for (const auto& [name, own_id] : cluster.project_ids) {
    const auto names = known.names.find(own_id);
    if (names == known.names.end()) {
      ledger.run("INSERT INTO project_ids VALUES (?, ?, ?, ?)", id, name, own_id, reached - 1);
    } else if (is_latest && names->second.rbegin()->second != name) {
      ledger.run("INSERT INTO project_ids VALUES (?, ?, ?, ?)", id, name, own_id, reached);
    } else if (ledger.number("SELECT 1 FROM project_ids WHERE cluster = ? AND project = ? AND id = ?", id, name,
                             own_id) == 0) {
      ledger.run("INSERT INTO project_ids VALUES (?, ?, ?, NULL)", id, name, own_id);
    }
  }
}

void apply_project_names(Ledger& ledger, const std::vector<std::int64_t>& ids, Cluster& cluster) {
  Projects projects = read_projects(ledger, ids);
  cluster.project_ids = std::move(projects.latest_ids);
  if (projects.names.empty()) return;
  // The later part of a record that is cut goes to the back, and has its turn there.
  for (std::size_t index = 0; index < cluster.usage.size(); ++index) {
    const Usage usage = cluster.usage[index];
    const auto id = projects.ids.find(usage.project);
    if (id == projects.ids.end() || id->second.empty()) continue;
    const Names& names = projects.names.at(id->second);
    const auto next = std::ranges::find_if(std::next(names.begin()), names.end(),
                                           [&](const auto& name) { return name.first > usage.when.start; });
    cluster.usage[index].project = std::prev(next)->second;
    if (next == names.end() || next->first >= usage.when.end) continue;
    cluster.usage[index].when.end = next->first;
    cluster.usage.emplace_back(usage).when.start = next->first;
  }
}

}  // namespace gpuacct
