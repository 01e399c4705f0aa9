#pragma once

#include <span>
#include <vector>

#include "gpuacct/history/reconcile.h"

namespace gpuacct::history {

/// The steps of `reconcile`. Each takes the reports of one kind and adds to a Past whose coverage is already set.

using Reports = std::span<Report>;

void add_jobs(Reports reports, const Rules& rules, Past& past);
void add_samples(Reports reports, const Observations& observations, Past& past);
void add_snapshots(Reports reports, const Rules& rules, Past& past);
/// `seen` has the runs from snapshots. If samples cannot show a run's GPUs, the run replaces its sampled record.
void join_unmeasured(const std::vector<Usage>& seen, const Rules& rules, Past& past);
/// Reports such runs as `unread` for the time in which no snapshot is near. Call it after `add_witnesses`, with the
/// reports of all kinds.
void check_unmeasured(Reports reports, const Observations& observations, const Rules& rules, Past& past);
void add_machines(Reports reports, const Observations& observations, const Rules& rules, Past& past);
void add_project_names(Reports reports, const Observations& observations, const Rules& rules, Past& past);
void add_nodes(Reports reports, Past& past);
/// Call it with the reports of all kinds, before the other steps move their records out. If two reports give totals for
/// exactly the same interval, the later one counts.
void add_witnesses(Reports reports, Past& past);

/// The time for which better observations replace this observation's samples.
IntervalSet outranked_time(const Observation& observation, const Observations& observations);

/// Removes overlaps between the records of each workload. The record with the greater `batch` wins, and takes any part
/// that its request lacks from the others. Records that continue each other are joined. The input's order does not
/// matter.
void unite(std::vector<Usage>& records);

/// True if a run that was last seen running at `end` should have been listed since.
inline bool is_missed(Instant end, const Past& past, const Rules& rules) {
  // Outputs that were made moments apart do not contradict each other.
  return past.coverage.sure.contains(end + rules.gap_tolerance);
}

/// The steps of `during`.

/// The most by which a local time can be off when it is read in the wrong time zone.
constexpr Seconds largest_shift = 26 * hour;
/// Once a holder has chosen a part of a card on a node, the node counts as sharing its cards for this long before and
/// after.
constexpr Seconds portion_reach = 31 * day;

/// The node's spans that overlap `period`, and the nearest ones outside it that name a product or count cards.
std::vector<const NodeSpan*> spans_around(const NodeTimeline& node, Interval period);
/// The node's last description before this instant, or else its first. Null if it has none.
const Node* description_at(const NodeTimeline& node, Instant before);
/// Fills in the cluster's project ids, and replaces the ids in its usage by the names that the projects had at the
/// time.
void name_projects(const ProjectTimelines& projects, Interval period, Cluster& cluster);
/// The witnesses of `period`. `usage` shows when each node existed.
std::vector<Witness> witnesses_in(const Past& past, std::span<const Usage> usage, Interval period);
std::vector<Doubt> doubts_in(const Past& past, Interval period);
bool may_hide_portions(const Coverage& coverage, Interval period);

}  // namespace gpuacct::history
