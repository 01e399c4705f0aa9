#include "gpuacct/utilisation/idle.h"

#include <algorithm>
#include <ranges>

#include "gpuacct/inventory/owners.h"
#include "reading_index.h"

namespace gpuacct {
namespace {

constexpr Seconds longest_gap = 15 * minute;
constexpr Seconds freshness = 2 * hour;

/// The stretch up to the last reading in which no device was busy; it may be empty.
Interval idle_stretch(const Readings& readings, const Measuring& how) {
  const std::int64_t idle_level = (how.idle_level * millionths).to_integer();
  IntervalSet read;
  Instant last_busy = distant_past;
  for (const Reading* reading : readings) {
    if (reading->gauge != Gauge::activity) continue;
    each_slot(*reading, [&](Interval slot, std::int64_t value) {
      const Interval when = slot.clip(how.period);
      if (when.empty()) return;
      read.add(when);
      if (value > idle_level) last_busy = std::max(last_busy, when.end);
    });
  }
  if (read.empty()) return {distant_past, distant_past};
  Interval stretch = read.intervals().back();
  for (const Interval part : std::views::reverse(read.intervals())) {
    if (stretch.start - part.end > longest_gap) break;
    stretch.start = part.start;
  }
  return {std::max(stretch.start, last_busy), stretch.end};
}

bool is_still_held(const Cluster& cluster, const OwnerIndex& owners, const WorkloadUse& row, Instant now) {
  if (cluster.topics.has(Topic::holdings)) return owners.find(row.project, row.workload) != nullptr;
  const Instant end = row.held_spans.back().when.end;
  return end >= now || !cluster.history.coverage.contains(end);
}

}  // namespace

Interval idle_lookback(Instant now, Seconds at_least) { return {now - std::max(7 * day, at_least + day), now}; }

bool needs_earlier_readings(const Cluster& cluster, const Measuring& how, Filter filter) {
  if (!filter.keeps_cluster(cluster.name)) return false;
  const ReadingIndex index(cluster, how.period);
  return std::ranges::any_of(index.all(), [&](const auto& entry) {
    const Symbol project = entry.first.first;
    const Interval idle = idle_stretch(entry.second, how);
    return idle.start <= how.period.start + longest_gap && idle.end >= how.now - freshness - longest_gap &&
           (project.empty() || filter.keeps_project(project));
  });
}

std::vector<Idle> find_idle(const Cluster& cluster, Seconds at_least, Measuring how, const Terms& terms, Filter& filter,
                            Notes& notes, Notes::Level stale) {
  how.period.end = how.now;
  const ReadingIndex index(cluster, how.period);
  std::map<ReadingIndex::Key, Interval> stretches;
  Instant latest = distant_past;
  for (const auto& [key, readings] : index.all())
    latest = std::max(latest, (stretches[key] = idle_stretch(readings, how)).end);
  if (latest < how.now - freshness) {
    notes.add(stale, {"stale-readings", cluster.name},
              fmt::format("{}: there are no samples of GPU activity {}, so what is idle now is unknown",
                          cluster.name.str(), latest == distant_past ? "up to now" : "since " + rfc3339(latest)));
    return {};
  }
  // A workload whose readings stop before the others' has ended.
  std::erase_if(stretches, [&](const auto& entry) {
    return entry.second.empty() || entry.second.length() < at_least || entry.second.end < latest - longest_gap;
  });
  if (stretches.empty()) return {};

  const auto stretch_of = [&](Symbol project, std::string_view workload) {
    auto found = stretches.find({project, workload});
    if (found == stretches.end()) found = stretches.find({Symbol(), workload});
    return found == stretches.end() ? Interval{how.now, how.now} : found->second;
  };
  how.window = stretch_of;
  const OwnerIndex owners(cluster);
  std::vector<Idle> idle;
  for (WorkloadUse& row : measure(cluster, how, terms, filter, notes)) {
    const Interval when{row.held_spans.front().when.start, row.held_spans.back().when.end};
    if (when.length() < at_least || row.use.coverage().value_or(1) < Fraction(95, 100)) continue;
    if (is_still_held(cluster, owners, row, stretch_of(row.project, row.workload).end))
      idle.push_back({std::move(row), when});
  }
  return idle;
}

}  // namespace gpuacct
