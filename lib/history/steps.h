#pragma once

#include <span>
#include <vector>

#include "gpuacct/history/reconcile.h"

namespace gpuacct::history {

/// The parts of `reconcile`. Each takes the reports of one kind, and adds to a Past that has its coverage.

using Reports = std::span<Report>;

void add_jobs(Reports reports, const Rules& rules, Past& past);
void add_samples(Reports reports, const Observations& observations, Past& past);
void add_snapshots(Reports reports, const Rules& rules, Past& past);
/// Of the runs that snapshots have `seen`, those whose GPUs samples do not show take the place of their samples.
void join_unmeasured(const std::vector<Usage>& seen, const Rules& rules, Past& past);
/// After the witnesses, and for the reports of all kinds: such runs are unread where no snapshot is near.
void check_unmeasured(Reports reports, const Observations& observations, const Rules& rules, Past& past);
void add_machines(Reports reports, const Observations& observations, const Rules& rules, Past& past);
void add_project_names(Reports reports, const Observations& observations, const Rules& rules, Past& past);
void add_nodes(Reports reports, Past& past);
/// It takes the reports of all kinds, before the other parts take their records. Of two reports of totals for the very
/// same time, the later counts.
void add_witnesses(Reports reports, Past& past);

/// The time in which the samples of an observation give way to better ones.
IntervalSet outranked_time(const Observation& observation, const Observations& observations);

/// Where records of one workload overlap, the one with the greater `batch` counts, with what its request lacks taken
/// from the others. Those that continue each other are joined. The result does not depend on their order.
void unite(std::vector<Usage>& records);

/// True if a run that was last seen running at `end` should have been listed since.
inline bool is_missed(Instant end, const Past& past, const Rules& rules) {
  // Outputs that were made moments apart do not contradict each other.
  return past.coverage.sure.contains(end + rules.gap_tolerance);
}

/// The parts of `during`.

/// A wall clock that is read in the wrong zone is off by no more.
constexpr Seconds largest_shift = 26 * hour;
/// How long a node counts as one where holders choose their part of a card, before and after one did.
constexpr Seconds portion_reach = 31 * day;

/// The spans that overlap `period`, and those on either side that tell what the node was within it.
std::vector<const NodeSpan*> spans_around(const NodeTimeline& node, Interval period);
/// Null if it was never described.
const Node* description_at(const NodeTimeline& node, Instant before);
/// Fills in the cluster's project ids, and gives its usage the names of the time.
void name_projects(const ProjectTimelines& projects, Interval period, Cluster& cluster);
/// `usage` is that of the past, which shows when a node was there.
std::vector<Witness> witnesses_in(const Past& past, std::span<const Usage> usage, Interval period);
/// What is in doubt in `period`.
std::vector<Doubt> doubts_in(const Past& past, Interval period);
bool may_hide_portions(const Coverage& coverage, Interval period);

}  // namespace gpuacct::history
