#include <algorithm>

#include "gpuacct/base/text.h"
#include "gpuacct/billing/coverage.h"
#include "gpuacct/model/doubt_codes.h"

namespace gpuacct {
namespace {

/// Reports jobs in the hour that repeats when the clocks go back, if the choice of hour changes their time in the
/// period.
void report_hours_at_edges(const Cluster& cluster, Interval period, const Terms& terms, Notes& notes) {
  std::vector<std::string> jobs;
  IntervalSet time;
  for (const auto& [kind, usage] : cluster.history.guesses) {
    const Interval later{usage.when.start + hour, usage.when.end + hour};
    if (kind != Guess::Kind::later || usage.when.clip(period).length() == later.clip(period).length()) continue;
    if (usage.request->claims.empty()) continue;
    jobs.push_back(usage.workload.str());
    time.add(usage.when);
  }
  std::ranges::sort(jobs);
  if (!jobs.empty()) report_doubt(cluster.name, repeated_hour_doubt(cluster.name, abridged(jobs), time), terms, notes);
}

/// Reports entries under a project's former name that no longer apply, since another project has taken that name.
void report_lost_entries(const Cluster& cluster, Interval period, const ProjectTable& table, Notes& notes) {
  const History& history = cluster.history;
  if (history.former_names.empty()) return;
  std::vector<const ProjectEntry*> entries;
  std::map<Symbol, std::vector<const ProjectEntry*>> reaching;
  for (const ProjectEntry& entry : table.entries()) {
    if (!entry.when.overlaps(period) || (!entry.cluster.empty() && entry.cluster != cluster.name)) continue;
    const auto id = history.project_ids.find(entry.project);
    reaching[id != history.project_ids.end() ? id->second : entry.project].push_back(&entry);
    entries.push_back(&entry);
  }
  for (const ProjectEntry* entry : entries) {
    for (const auto& [name, id, present] : history.former_names) {
      if (name != entry->project || is_replaced(*entry, reaching[id])) continue;
      const bool bears_on_amount = entry->billable == false || entry->discount > 0;
      notes.add(
          bears_on_amount ? Notes::Level::incomplete : Notes::Level::warning, {"project-name-reused", entry->origin},
          fmt::format("{}: another project has had the name {} too, so this entry no longer holds for {}; name it "
                      "by its id, {}",
                      entry->origin, quote(name.str()), quote(present.str()), id.str()));
    }
  }
}

IntervalSet accepted_time(Symbol cluster, const Terms& terms) {
  IntervalSet accepted;
  for (const Outage& gap : terms.accepted_gaps) {
    if (gap.cluster.empty() || gap.cluster == cluster) accepted.add(gap.when);
  }
  return accepted;
}

}  // namespace

void drop_unbilled_doubts(std::vector<Cluster>& clusters, const Terms& terms) {
  for (Cluster& cluster : clusters) {
    for (Doubt& doubt : cluster.history.doubts) {
      if (doubt.code == stopped_time_doubt) doubt.time = doubt.time.without(terms.stopped_unbilled);
    }
    std::erase_if(cluster.history.doubts, [](const Doubt& doubt) { return doubt.time.empty(); });
  }
}

void report_doubt(Symbol cluster, const Doubt& doubt, const Terms& terms, Notes& notes) {
  const bool is_accepted = doubt.time.without(accepted_time(cluster, terms)).empty();
  notes.add(is_accepted ? Notes::Level::note : Notes::Level::incomplete, {doubt.code, cluster}, doubt.text);
}

Doubt repeated_hour_doubt(Symbol cluster, const std::string& jobs, const IntervalSet& time) {
  return {"ambiguous-local-time", time,
          fmt::format("{}: job {} ran within the hour that repeats when the clocks go back, and the result depends on "
                      "which of the two it was; give an output with its times in epoch seconds",
                      cluster.str(), jobs)};
}

void report_doubts(const Cluster& cluster, Interval period, const Terms& terms, Notes& notes) {
  for (const Doubt& doubt : cluster.history.doubts) report_doubt(cluster.name, doubt, terms, notes);
  report_hours_at_edges(cluster, period, terms, notes);
  report_lost_entries(cluster, period, terms.projects, notes);
}

}  // namespace gpuacct
