#include <algorithm>
#include <array>
#include <map>

#include "steps.h"

namespace gpuacct {
namespace {

using Kind = Observation::Kind;

/// True if the observation lists every workload of the time that it covers. A snapshot does not.
bool is_history(const Observation& observation) {
  return observation.gives_usage() && observation.kind != Kind::snapshot;
}

/// The second of each snapshot, and the time between snapshots that are less than `tolerance` apart.
IntervalSet bridged(const std::vector<Instant>& snapshots, Seconds tolerance) {
  IntervalSet time;
  for (const Instant taken : snapshots) {
    const bool is_close = !time.empty() && taken - time.extent().end < tolerance;
    time.add({is_close ? std::min(taken, time.extent().end) : taken, taken + 1});
  }
  return time;
}

/// The time for which observations without a doubt give all of these parts of a request. A reply for CPUs does not
/// replace one for GPUs.
IntervalSet sound_time(const Observations& observations, RequestParts parts) {
  const bool gpus_alone = traits_of(observations.platform).bills_gpus_alone;
  IntervalSet all_parts{Interval()};
  for (std::size_t part = 0; part < parts.size(); ++part) {
    if (!parts[part] || (gpus_alone && part != static_cast<std::size_t>(RequestPart::gpus))) continue;
    IntervalSet time;
    for (const Observation* observation : observations.all) {
      if (is_history(*observation) && observation->doubt.empty() && observation->parts[part])
        time.add(observation->covers);
    }
    all_parts = all_parts.intersection(time);
  }
  return all_parts;
}

}  // namespace

IntervalSet history::outranked_time(const Observation& observation, const Observations& observations) {
  const bool is_sound = observation.doubt.empty();
  IntervalSet time = is_sound ? IntervalSet() : sound_time(observations, observation.parts);
  for (const Observation* other : observations.all) {
    if (is_history(*other) && other->doubt.empty() == is_sound && other->rank < observation.rank)
      time.add(other->covers);
  }
  return time;
}

Coverage coverage_of(const Observations& observations, const Rules& rules) {
  Coverage coverage{.cluster = observations.cluster, .platform = observations.platform};
  std::map<unsigned long, IntervalSet> sound_by_parts;
  std::map<std::string, IntervalSet> doubts;
  IntervalSet covered;
  for (const Observation* observation : observations.all) {
    // A snapshot covers no time if it is partial, or if it was taken only to supplement samples.
    if (observation->kind == Kind::snapshot && observation->doubt.empty() && observation->parts.all()) {
      for (const Interval taken : observation->covers.intervals()) coverage.snapshots.push_back(taken.start);
    }
    if (!is_history(*observation)) continue;
    covered.add(observation->covers);
    if (observation->kind == Kind::samples) coverage.sampled.add(observation->covers);
    if (observation->doubt.empty()) continue;
    const auto [sound, is_new] = sound_by_parts.try_emplace(observation->parts.to_ulong());
    if (is_new) sound->second = sound_time(observations, observation->parts);
    doubts[observation->doubt].add(observation->covers.without(sound->second));
  }
  for (auto& [why, time] : doubts) {
    coverage.doubtful.add(time);
    if (!time.empty()) coverage.doubts.emplace_back(std::move(time), why);
  }
  coverage.sure = covered.without(coverage.doubtful);
  std::ranges::sort(coverage.snapshots);
  coverage.by_snapshots = bridged(coverage.snapshots, rules.gap_tolerance).without(covered);
  return coverage;
}

}  // namespace gpuacct
