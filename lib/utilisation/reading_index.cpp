#include "reading_index.h"

#include <algorithm>
#include <iterator>

namespace gpuacct {
namespace {

template <typename Records>
Records find_in(const std::map<ReadingIndex::Key, Records>& index, Symbol project, std::string_view workload) {
  Records found;
  for (const Symbol key : std::set{project, Symbol()}) {
    const auto entry = index.find({key, workload});
    if (entry != index.end()) std::ranges::copy(entry->second, std::back_inserter(found));
  }
  return found;
}

}  // namespace

ReadingIndex::ReadingIndex(const Cluster& cluster, Interval period) {
  Readings* current = nullptr;
  for (const Reading& reading : cluster.history.readings) {
    if (reading.workload.empty() || !period.overlaps({reading.start, reading.start + hour})) continue;
    if (current == nullptr || current->back()->workload != reading.workload ||
        current->back()->project != reading.project) {
      current = &readings_[{reading.project, reading.workload.str()}];
    }
    current->push_back(&reading);
  }
  for (const Peak& peak : cluster.history.peaks) {
    if (peak.when.overlaps(period)) peaks_[{peak.project, peak.workload}].push_back(&peak);
  }
  find_shared();
}

/// A series lingers for five minutes after its workload has gone, so a short overlap is a handover.
void ReadingIndex::find_shared() {
  std::map<std::pair<Symbol, Symbol>, std::map<Key, IntervalSet>> devices;
  for (const auto& [key, readings] : readings_) {
    for (const Reading* reading : readings) {
      if (reading->gauge == Gauge::cpu) continue;
      IntervalSet& time = devices[{reading->node, reading->device}][key];
      each_slot(*reading, [&](Interval when, std::int64_t) { time.add(when); });
    }
  }
  for (const auto& [device, users] : devices) {
    std::vector<Interval> all;
    for (const auto& [key, time] : users) std::ranges::copy(time.intervals(), std::back_inserter(all));
    std::ranges::sort(all);
    IntervalSet overlapping;
    Instant reached = distant_past;
    for (const Interval when : all) {
      if (when.start < reached) overlapping.add(when.clip({.end = reached}));
      reached = std::max(reached, when.end);
    }
    for (const auto& [key, time] : users) {
      Seconds together = 0;
      for (const Interval when : time.intervals()) together += overlapping.overlap(when);
      if (together > 4 * Slot::length || (together > 0 && together == time.overlap({})))
        shared_.emplace(key, device.second);
    }
  }
}

Readings ReadingIndex::readings(Symbol project, std::string_view workload) const {
  return find_in(readings_, project, workload);
}

Peaks ReadingIndex::peaks(Symbol project, std::string_view workload) const {
  return find_in(peaks_, project, workload);
}

bool ReadingIndex::is_shared(const Reading& reading) const {
  return reading.shared || shared_.contains({{reading.project, reading.workload.str()}, reading.device});
}

}  // namespace gpuacct
