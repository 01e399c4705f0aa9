#include <algorithm>
#include <set>

#include "gpuacct/base/text.h"
#include "gpuacct/base/time.h"
#include "gpuacct/model/twins.h"
#include "project_names.h"
#include "stored_cluster.h"
#include "stored_values.h"

namespace gpuacct {
namespace {

IntervalSet accepted_time(const StoredCluster& stored, const Terms& terms) {
  IntervalSet accepted;
  for (const Outage& gap : terms.accepted_gaps) {
    if (gap.cluster.empty() || gap.cluster == stored.name) accepted.add(gap.when);
  }
  return accepted;
}

Notes::Level level_of(const IntervalSet& affected, const IntervalSet& accepted) {
  return affected.without(accepted).empty() ? Notes::Level::note : Notes::Level::incomplete;
}

/// A doubt matters where nothing better has been collected since, unless the operator has accepted that time.
void report_doubts(const StoredCluster& stored, Interval period, const IntervalSet& accepted, Notes& notes) {
  const IntervalSet doubtful = stored.doubtful();
  for (const auto& [when, doubt] : stored.doubts) {
    const IntervalSet affected = IntervalSet(when.clip(period)).intersection(doubtful);
    if (affected.empty()) continue;
    notes.add(level_of(affected, accepted), {"collected-incomplete", stored.name},
              fmt::format("{} (collected for {}; collect that again, or list it in accepted_gaps)", doubt,
                          to_string(affected.extent())));
  }
}

/// They are accepted by the instant at which they were last seen, so that no more than that need be.
void report_stale_runs(const std::vector<StaleRun>& runs, Interval period, const IntervalSet& accepted,
                       Cluster& cluster) {
  std::map<Instant, std::vector<const StaleRun*>> by_end;
  for (const StaleRun& run : runs) {
    if (run.when.overlaps(period)) by_end[run.when.end].push_back(&run);
  }
  for (const auto& [end, same] : by_end) {
    std::vector<std::string> names;
    for (const StaleRun* run : same) names.push_back(run->workload);
    cluster.topics.notes(Topic::history)
        .add(accepted.contains(end) ? Notes::Level::note : Notes::Level::incomplete, {"no-end-time", cluster.name},
             fmt::format("{0}: later data gives no end for {1}, last seen running at {2}; collect the time from {3} "
                         "again, or list {2} in accepted_gaps",
                         cluster.name.str(), abridged(names), rfc3339(end), rfc3339(same.front()->when.start)));
  }
}

void report_assumed_sizes(Interval period, const IntervalSet& accepted, Cluster& cluster) {
  IntervalSet affected;
  std::set<std::string> names;
  for (const Usage& usage : cluster.history.usage) {
    if (!usage.size_assumed || !usage.when.overlaps(period)) continue;
    affected.add(usage.when.clip(period));
    names.insert(usage.workload.str());
  }
  if (affected.empty()) return;
  cluster.topics.notes(Topic::history)
      .add(level_of(affected, accepted), {"unknown-size-before-resize", cluster.name},
           fmt::format("{}: nothing gives the size before the resize of {}, so {} counts with the later one; collect a "
                       "listing of that time with --now, or list it in accepted_gaps",
                       cluster.name.str(), abridged({names.begin(), names.end()}), to_string(affected.extent())));
}

void report_error_bound(const StoredCluster& stored, Interval period, Notes& notes) {
  const IntervalSet in_use =
      stored.covered(ranks::snapshots, ranks::doubtful_snapshots).intersection(IntervalSet(period));
  Seconds longest = 0;
  for (std::size_t index = 1; index < stored.snapshots.size(); ++index) {
    const Interval between{stored.snapshots[index - 1], stored.snapshots[index]};
    if (in_use.overlap(between) > 0) longest = std::max(longest, between.length());
  }
  if (longest == 0) return;
  notes.note(
      {"hours-from-snapshots", stored.name},
      "{}: the hours come from snapshots at most {} apart; a workload that was deleted may be short by up to that "
      "much, and one that came and went between two snapshots is missed",
      stored.name.str(), describe_duration(longest));
}

}  // namespace

std::vector<Cluster> load_history(Ledger& ledger, Interval period, const Terms& terms,
                                  std::optional<std::int64_t> tables_id) {
  std::vector<Cluster> clusters;
  for (const StoredCluster& stored : stored_clusters(ledger, terms)) {
    if (traits_of(stored.platform).is_only_measured) continue;
    Cluster& cluster = clusters.emplace_back(Cluster{.name = stored.name, .platform = stored.platform});
    cluster.topics.mark(Topic::history);
    cluster.history.coverage = stored.covered(ranks::best, ranks::doubtful_snapshots);
    load_usage(ledger, stored, period, cluster);
    apply_project_names(ledger, stored.ids, tables_id, period, terms.projects, cluster);
    load_nodes(ledger, stored, period, cluster);
    const IntervalSet accepted = accepted_time(stored, terms);
    report_doubts(stored, period, accepted, cluster.topics.notes(Topic::history));
    report_stale_runs(stale_runs(ledger, stored, terms), period, accepted, cluster);
    report_assumed_sizes(period, accepted, cluster);
    report_error_bound(stored, period, cluster.topics.notes(Topic::history));
  }
  refuse_twins(clusters);
  return clusters;
}

}  // namespace gpuacct
