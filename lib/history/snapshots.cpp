#include <algorithm>
#include <map>

#include "steps.h"

namespace gpuacct::history {
namespace {

/// What consecutive snapshots showed of one run.
struct Sighting : Run {
  const Report* report = nullptr;

  [[nodiscard]] bool is_running() const { return facts.ending == Ending::open; }
  /// The run lasted at least until this instant.
  [[nodiscard]] Instant end() const {
    return usage.when.end == distant_future ? report->last().observed : usage.when.end;
  }
};

/// What identifies a run: its workload and its start. A workload with a uid can be renamed, so its name is left out.
auto run_of(const Sighting& sighting) {
  const Usage& usage = sighting.usage;
  return std::tuple(usage.uid.id(), usage.project.id(), usage.uid.empty() ? usage.workload : CompactText(),
                    usage.when.start);
}

/// The sighting that gives the run's end: the latest in which the platform states one, or else the last that shows it
/// at all.
const Sighting& last_word(std::span<const Sighting> sightings) {
  return *std::ranges::max_element(sightings, {}, [](const Sighting& sighting) {
    const bool has_ended = sighting.facts.ending == Ending::known;
    return std::tuple(has_ended, has_ended ? Instant() : sighting.end(), sighting.report->last().order());
  });
}

/// Each time at which it was seen running, in order.
std::vector<std::pair<Instant, const Sighting*>> times_seen(std::span<const Sighting> sightings) {
  const bool has_one_size = std::ranges::all_of(
      sightings, [&](const Sighting& sighting) { return sighting.usage.request == sightings.front().usage.request; });
  std::vector<std::pair<Instant, const Sighting*>> times;
  for (const Sighting& sighting : sightings) {
    if (!sighting.is_running()) continue;
    times.emplace_back(sighting.end(), &sighting);
    if (has_one_size || sighting.usage.when.end != distant_future) continue;
    for (const Observation* by : sighting.report->by) times.emplace_back(by->observed, &sighting);
  }
  // Of two snapshots of one instant, the later comes first and so counts.
  std::ranges::stable_sort(times, {},
                           [](const auto& time) { return std::pair(time.first, -time.second->report->last().number); });
  return times;
}

/// The run's GPUs. They never change, but the platform names them only while the workload runs.
const std::vector<Claim>& gpus_of(const std::vector<std::pair<Instant, const Sighting*>>& times) {
  const auto best = std::ranges::max_element(times, {}, [](const auto& time) {
    const Sighting& sighting = *time.second;
    return std::tuple(!sighting.usage.request->claims.empty(), sighting.report->last().doubt.empty(), time.first);
  });
  return best->second->usage.request->claims;
}

/// Adds the records of one run. If it was resized in place, each size applies until it was last seen. If no snapshot
/// saw it running, the first snapshot after it gives the size, since a stopped machine can be changed later.
void add_run(std::span<const Sighting> sightings, std::vector<Usage>& records) {
  const Sighting& last = last_word(sightings);
  Interval rest{last.usage.when.start, last.end()};
  const auto add = [&](const Sighting& sighting, const Request* request, Instant until) {
    if (rest.clip({.end = until}).empty()) return;
    Usage& usage = records.emplace_back(sighting.usage);
    usage.when = rest.clip({.end = until});
    usage.request = request;
    usage.set_batch(last.report->last().batch);
    rest.start = usage.when.end;
  };
  const auto times = times_seen(sightings);
  if (times.empty()) {
    const Sighting& first =
        *std::ranges::min_element(sightings, {}, [](const Sighting& each) { return each.report->first().order(); });
    return add(first, first.usage.request, distant_future);
  }
  const std::vector<Claim>& gpus = gpus_of(times);
  const auto add_sized = [&](const Sighting& running, const Request& size, Instant until) {
    Request request = *running.usage.request;
    request.cpus = size.cpus;
    request.memory = size.memory;
    // Its part of a device changes as others come to share it.
    const bool has_them = running.report->last().doubt.empty() &&
                          std::ranges::equal(request.claims, gpus, {}, &Claim::unit, &Claim::unit);
    if (!has_them) request.claims = gpus;
    add(running, request == *running.usage.request ? running.usage.request : intern(std::move(request)), until);
  };
  for (auto time = times.begin(); time != times.end(); ++time) {
    if (time + 1 == times.end() || time[1].second != time->second)
      add_sized(*time->second, *time->second->usage.request, time->first);
  }
  add_sized(*times.back().second, *last.usage.request, distant_future);
}

}  // namespace

void add_snapshots(Reports reports, const Rules& rules, Past& past) {
  std::vector<Sighting> sightings;
  for (const Report& report : reports) {
    const RunList& runs = report.records.runs;
    for (std::size_t index = 0; index < runs.size(); ++index) sightings.push_back({runs[index], &report});
  }
  std::ranges::stable_sort(sightings, {}, run_of);
  std::vector<Usage> usage;
  for (auto first = sightings.begin(); first != sightings.end();) {
    const auto last =
        std::find_if(first, sightings.end(), [&](const Sighting& each) { return run_of(each) != run_of(*first); });
    add_run({first, last}, usage);
    first = last;
  }
  unite(usage);
  join_unmeasured(usage, rules, past);

  IntervalSet better = past.coverage.sure;
  better.add(past.coverage.doubtful);
  for (const Usage& record : usage) {
    for (const Interval part : better.outside(record.when)) past.usage.emplace_back(record).when = part;
  }
}

}  // namespace gpuacct::history
