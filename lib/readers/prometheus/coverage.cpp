#include "coverage.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <unordered_map>

namespace gpuacct::prometheus {
namespace {

using Pod = std::pair<Symbol, Symbol>;

/// The holes in one part of the requests at which pods of several namespaces vanish at once and come back at once. The
/// series were lost then, unless their other requests vanished too while other pods' went on: then they were stopped.
IntervalSet interruptions(const Metrics& metrics, Origin origin, RequestPart part) {
  const std::vector<Interval>& sampled = metrics.time_of(origin).sampled.at(static_cast<std::size_t>(part)).intervals();
  if (sampled.size() < 2) return {};
  std::unordered_map<Seconds, std::set<Pod>> ending;
  std::unordered_map<Seconds, std::set<Pod>> starting;
  for (const Interval when : sampled) {
    ending[when.end.epoch];
    starting[when.start.epoch];
  }
  for (const RequestSpan& span : std::views::join(metrics.requests)) {
    if (span.origin != origin || span.part != part) continue;
    if (const auto pods = ending.find(span.when.end.epoch); pods != ending.end())
      pods->second.emplace(span.space, span.pod);
    if (const auto pods = starting.find(span.when.start.epoch); pods != starting.end())
      pods->second.emplace(span.space, span.pod);
  }
  IntervalSet others;
  for (const IntervalSet& time : metrics.time_of(origin).sampled) others.add(time);
  std::map<Pod, IntervalSet> lives;  // By their other requests.
  for (const auto& [end, pods] : ending) {
    for (const Pod& pod : pods) lives[pod];
  }
  for (const RequestSpan& span : std::views::join(metrics.requests)) {
    const auto life = span.origin == origin && span.part != part ? lives.find({span.space, span.pod}) : lives.end();
    if (life != lives.end()) life->second.add(span.when);
  }
  IntervalSet lost;
  for (std::size_t index = 1; index < sampled.size(); ++index) {
    const Interval hole{sampled[index - 1].end, sampled[index].start};
    std::set<Symbol> spaces;
    for (const Pod& pod : ending.at(hole.start.epoch)) {
      const bool was_stopped =
          others.overlap(hole) == hole.length() && !lives.at(pod).empty() && lives.at(pod).overlap(hole) == 0;
      if (starting.at(hole.end.epoch).contains(pod) && !was_stopped) spaces.insert(pod.first);
    }
    if (spaces.size() > 1) lost.add(hole);
  }
  return lost;
}

}  // namespace

IntervalSet covered_time(const Metrics& metrics, Origin origin) {
  const OriginTime& time = metrics.time_of(origin);
  IntervalSet requested;
  for (const IntervalSet& part : time.sampled) requested.add(part);
  IntervalSet alive = metrics.alive;
  alive.add(metrics.phases.sampled);
  alive.add(requested);
  IntervalSet covered = time.claimed.intersection(alive);
  for (const RequestPart part : {RequestPart::cpus, RequestPart::memory, RequestPart::gpus})
    covered = covered.without(interruptions(metrics, origin, part));
  if (origin != Origin::state_metrics || metrics.phases.sampled.empty()) return covered;
  // Requests say nothing without the phases of the same instant.
  return covered.intersection(metrics.phases.claimed).without(requested.without(metrics.phases.sampled));
}

IntervalSet lulls(std::span<const RequestSpan> requests, Interval days, const IntervalSet& sampled) {
  constexpr std::size_t few_pods = 5;
  constexpr Seconds longest = 2 * hour;
  std::map<Pod, Interval> lives;
  for (const RequestSpan& span : requests) {
    lives.try_emplace({span.space, span.pod}, span.when).first->second.widen(span.when);
    if (lives.size() > few_pods) return {};
  }
  IntervalSet time;
  for (const Interval silence : sampled.outside(days)) {
    const auto outlasts_it = [&](const auto& life) { return life.second.overlaps(silence); };
    if (silence.length() <= longest && std::ranges::none_of(lives, outlasts_it)) time.add(silence);
  }
  return time;
}

}  // namespace gpuacct::prometheus
