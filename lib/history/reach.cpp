#include "gpuacct/history/reach.h"

#include <algorithm>

#include "steps.h"

namespace gpuacct {
namespace {

using Kind = Observation::Kind;

Interval with_margin(Interval when, Seconds margin) { return {when.start - margin, when.end + margin}; }

/// Widens `time` to the nearest snapshot without a doubt on each side. The margin is for a cluster whose snapshots come
/// in parts.
Interval snapshots_around(const Observations& observations, Interval time, const Rules& rules) {
  time = with_margin(time, std::max(2 * day, rules.gap_tolerance));
  Interval around;
  for (const Observation* observation : observations.all) {
    if (observation->kind != Kind::snapshot || !observation->doubt.empty()) continue;
    const Instant taken = observation->observed;
    if (taken <= time.start) around.start = std::max(around.start, taken);
    if (taken >= time.end) around.end = std::min(around.end, taken + 1);
  }
  return around;
}

}  // namespace

Reach reach_of(const Observations& observations, const IntervalSet& time, const Rules& rules) {
  Reach reach{.asked = time};
  const bool has_jobs = traits_of(observations.platform).has_accounting;
  for (const Interval when : time.intervals()) reach.time.add(with_margin(when, has_jobs ? history::largest_shift : 1));
  reach.snapshots_from = time.empty() ? distant_future : snapshots_around(observations, time.extent(), rules).start;
  return reach;
}

std::vector<Overhang> overhangs(const Observations& read_so_far, const Reach& reach) {
  std::map<const Observation*, IntervalSet> times;
  for (const Report& report : read_so_far.reports) {
    if (report.last().kind != Kind::accounting) continue;
    const RunList& runs = report.records.runs;
    for (std::size_t index = 0; index < runs.size(); ++index) {
      const Interval when = runs.usage[index].when;
      const Interval near = with_margin(when, history::largest_shift);
      if (reach.asked.overlap(when) == 0 || reach.time.overlap(near) == near.length()) continue;
      // Only a later report can shorten a run, but any report can correct its time zone.
      const bool is_firm = runs.facts(index).zone_offset == RunFacts::no_zone;
      times[is_firm ? &report.last() : nullptr].add(near);
    }
  }
  std::vector<Overhang> found;
  found.reserve(times.size());
  for (auto& [after, time] : times) found.push_back({after, std::move(time)});
  return found;
}

IntervalSet time_affected(std::span<const Observation* const> changed, const Observations& others, const Rules& rules) {
  IntervalSet time;
  Interval snapshots = no_time;
  for (const Observation* observation : changed) {
    if (observation->kind == Kind::snapshot) snapshots.widen({observation->observed, observation->observed + 1});
    if (!observation->gives_usage()) continue;
    // The observation may show that a run last seen just before it is missing its end.
    for (const Interval when : observation->covers.intervals())
      time.add({when.start - rules.gap_tolerance - 1, when.end});
  }
  // A snapshot affects all the time from the snapshot before it to the one after it.
  if (!snapshots.empty()) time.add(snapshots_around(others, snapshots, rules));
  return time;
}

}  // namespace gpuacct
