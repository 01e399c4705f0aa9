#include "gpuacct/utilisation/activity.h"

#include <algorithm>
#include <iterator>

#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "held_spans.h"
#include "peak_counter.h"
#include "reading_index.h"

namespace gpuacct {
namespace {

/// Calls `visit(span, part)` for each part of `when` that was held.
template <typename Visit>
void each_held(const std::vector<HeldSpan>& held_spans, Interval when, const Visit& visit) {
  auto span = std::ranges::upper_bound(held_spans, when.start, {}, [](const HeldSpan& each) { return each.when.end; });
  for (; span != held_spans.end() && span->when.start < when.end; ++span) visit(*span, when.clip(span->when));
}

bool is_held(const std::vector<HeldSpan>& held_spans, Interval when) {
  bool held = false;
  each_held(held_spans, when, [&](const HeldSpan&, Interval) { held = true; });
  return held;
}

/// The highest sum of the peaks of steps that ran at the same time.
std::optional<std::int64_t> highest_sum(const Peaks& peaks, std::optional<std::int64_t> Peak::* figure) {
  PeakCounter counter;
  for (const Peak* peak : peaks) {
    if (const auto value = peak->*figure) counter.add(peak->when, *value);
  }
  return counter.empty() ? std::nullopt : std::optional(counter.peak());
}

/// The time in which a step without this figure ran. The step `extern` is ignored: it runs none of the job's work, and
/// many sites lack it.
IntervalSet time_unread(const Peaks& peaks, std::optional<std::int64_t> Peak::* figure) {
  IntervalSet unread;
  for (const Peak* peak : peaks) {
    if (!(peak->*figure) && peak->step.str() != "extern") unread.add(peak->when);
  }
  return unread;
}

/// The time in which a step with this figure ran, and none without it.
IntervalSet time_read(const Peaks& peaks, std::optional<std::int64_t> Peak::* figure) {
  IntervalSet read;
  for (const Peak* peak : peaks) {
    if (peak->*figure) read.add(peak->when);
  }
  return read.without(time_unread(peaks, figure));
}

/// Sets one workload's readings against its held spans.
class Meter {
 public:
  Meter(WorkloadUse& row, const Fraction& idle_level, Downtime& downtime)
      : row_(row), idle_level_((idle_level * millionths).to_integer()), downtime_(downtime) {}

  void read(const Readings& readings, const ReadingIndex& index) {
    for (const Reading* reading : readings) {
      if (reading->gauge == Gauge::cpu || !is_held(row_.held_spans, {reading->start, reading->start + hour})) continue;
      if (row_.profile.empty()) row_.profile = reading->mig;
      row_.use.shared = row_.use.shared || index.is_shared(*reading);
    }
    read_activity(readings);
    read_memory(readings);
    read_cpu(readings);
    row_.activity_read = held_and_read(readings, Gauge::activity);
    row_.memory_read = held_and_read(readings, Gauge::memory);
  }

  /// Slurm's peaks are used only where there are no samples. For a MIG slice Slurm measures nothing, and writes 0.
  void read(Peaks peaks) {
    std::erase_if(peaks, [&](const Peak* peak) { return !is_held(row_.held_spans, peak->when); });
    if (peaks.empty()) return;
    Use& use = row_.use;
    if (use.cpu_seconds.is_zero()) read_cpu(peaks);
    if (slice_memory_mib(row_.profile)) return;
    if (const auto memory = highest_sum(peaks, &Peak::memory_mib); memory && !use.memory) {
      row_.memory_read = held_in(time_read(peaks, &Peak::memory_mib));
      const auto card = card_memory();
      const Fraction cards = std::ranges::max(row_.held_spans, {}, &HeldSpan::cards).cards.value_or(1).ceil();
      if (row_.memory_read > 0) use.memory = {*memory, card ? std::optional(*card * cards.to_integer()) : std::nullopt};
    }
    const auto activity = highest_sum(peaks, &Peak::activity);
    if (!activity || !use.levels.empty()) return;
    const IntervalSet read = time_read(peaks, &Peak::activity);
    row_.activity_read = held_in(read);
    if (row_.activity_read == 0) return;
    use.has_step_peaks = true;
    use.peak = Fraction(std::min(*activity, millionths), millionths);
    if (*activity > idle_level_) return;
    for (const HeldSpan& span : row_.held_spans) add_idle_steps(span, peaks, read);
  }

 private:
  /// Whole seconds and millionths, so that fractions are needed once for a span and not once for a slot.
  struct Tally {
    std::map<std::int64_t, Seconds> levels;
    std::int64_t busy = 0;
    std::int64_t peak = 0;
    Seconds idle = 0;
    Seconds idle_billed = 0;
  };

  [[nodiscard]] std::optional<std::int64_t> card_memory() const {
    const int gigabytes = row_.product ? row_.product->memory_gb : 0;
    return gigabytes > 0 ? std::optional(std::int64_t{gigabytes} * 1024) : std::nullopt;
  }

  Seconds billed(const HeldSpan& span, Interval part) {
    return part.length() - (span.billed == span.when.length() ? 0 : downtime_.within(part, span.nodes));
  }

  /// Records that `part` of the span's devices was idle for `idle` seconds.
  void add_idle(const HeldSpan& span, const Fraction& part, Seconds idle, Seconds idle_billed) {
    Use more;
    if (span.cards || idle == 0) more.idle_gpu_seconds = span.cards.value_or(0) * part * idle;
    if (span.list_price || span.paid.is_zero() || idle_billed == 0)
      more.idle_cost = to_hours(span.list_price.value_or(0) * span.paid * part * idle_billed);
    more.idle_unsized = !more.idle_gpu_seconds;
    more.idle_unpriced = !more.idle_cost;
    row_.use += more;
  }

  /// A step reads only its own nodes, and the batch step has only the first. Steps that run at once may have the same
  /// GPUs, so the largest counts.
  void add_idle_steps(const HeldSpan& span, const Peaks& peaks, const IntervalSet& read) {
    const bool has_one_node = count_hostlist(span.nodes.str()) == 1;
    std::map<Fraction, IntervalSet, std::greater<>> by_part;
    for (const Peak* peak : peaks) {
      const Fraction part = has_one_node ? 1 : std::min<Fraction>(1, peak->gpus / span.devices);
      if (peak->activity && part > 0) by_part[part].add(peak->when);
    }
    IntervalSet left = read;
    for (const auto& [part, time] : by_part) {
      for (const Interval when : time.intersection(left).inside(span.when))
        add_idle(span, part, when.length(), billed(span, when));
      left = left.without(time);
    }
  }

  [[nodiscard]] Seconds held_in(const IntervalSet& time) const {
    Seconds held = 0;
    for (const HeldSpan& span : row_.held_spans) held += time.overlap(span.when);
    return held;
  }

  [[nodiscard]] Seconds held_and_read(const Readings& readings, Gauge gauge) const {
    IntervalSet time;
    for (const Reading* reading : readings) {
      if (reading->gauge == gauge) each_slot(*reading, [&](Interval when, std::int64_t) { time.add(when); });
    }
    return held_in(time);
  }

  void read_activity(const Readings& readings) {
    std::map<Seconds, std::int64_t> devices_read;  // By slot.
    for (const Reading* reading : readings) {
      if (reading->gauge != Gauge::activity) continue;
      each_slot(*reading, [&](Interval when, std::int64_t) { ++devices_read[when.start.epoch / Slot::length]; });
    }
    std::map<std::pair<const HeldSpan*, std::int64_t>, Tally> tallies;
    for (const Reading* reading : readings) {
      if (reading->gauge != Gauge::activity) continue;
      each_slot(*reading, [&](Interval when, std::int64_t value) {
        each_held(row_.held_spans, when, [&](const HeldSpan& span, Interval part) {
          Tally& tally = tallies[{&span, devices_read.at(when.start.epoch / Slot::length)}];
          tally.levels[(value + 999) / 1000] += part.length();
          tally.busy += value * part.length();
          tally.peak = std::max(tally.peak, value);
          if (value > idle_level_) return;
          tally.idle += part.length();
          tally.idle_billed += billed(span, part);
        });
      });
    }
    for (const auto& [key, tally] : tallies) add(*key.first, key.second, tally);
  }

  void add(const HeldSpan& span, std::int64_t devices_read, const Tally& tally) {
    // A workload's time-sliced replicas may all be on one card, so assume that it has only the devices that were read.
    const bool may_be_one = row_.use.shared && span.cards != span.devices;
    const Fraction part = 1 / std::max<Fraction>(devices_read, may_be_one ? 1 : span.devices);
    const Fraction weight = part * span.cards.value_or(span.devices);
    Use more{.busy_seconds = Fraction(tally.busy, millionths) * weight, .peak = Fraction(tally.peak, millionths)};
    Seconds read = 0;
    for (const auto& [level, seconds] : tally.levels) {
      more.levels[level] = weight * seconds;
      read += seconds;
    }
    more.sampled_seconds = part * span.devices * read;
    row_.use += more;
    add_idle(span, part, tally.idle, tally.idle_billed);
  }

  void read_memory(const Readings& readings) {
    for (const Reading* reading : readings) {
      if (reading->gauge != Gauge::memory) continue;
      std::optional<std::int64_t> most;
      each_slot(*reading, [&](Interval when, std::int64_t value) {
        if (value > most && is_held(row_.held_spans, when)) most = value;
      });
      const auto nominal = reading->mig.empty() ? card_memory() : slice_memory_mib(reading->mig);
      if (most) row_.use += {.memory = MemoryPeak{*most, reading->memory_mib > 0 ? reading->memory_mib : nominal}};
    }
  }

  /// A pod's total, where there is one, already has its containers in it.
  void read_cpu(const Readings& readings) {
    const auto is_total = [](const Reading* reading) {
      return reading->gauge == Gauge::cpu && reading->device.empty();
    };
    const bool has_total = std::ranges::any_of(readings, is_total);
    IntervalSet read;
    Fraction::Wide used = 0;
    for (const Reading* reading : readings) {
      if (reading->gauge != Gauge::cpu || is_total(reading) != has_total) continue;
      each_slot(*reading, [&](Interval when, std::int64_t value) {
        read.add(when);
        each_held(row_.held_spans, when,
                  [&](const HeldSpan&, Interval part) { used += Fraction::Wide{value} * part.length(); });
      });
    }
    row_.use.cores_used = Fraction(used, millionths);
    add_requests(read);
  }

  /// A job uses no CPU outside its steps, so all of its time is read, but for that of a step without a figure.
  void read_cpu(const Peaks& peaks) {
    if (std::ranges::none_of(peaks, [](const Peak* peak) { return peak->cpu_time.has_value(); })) return;
    const IntervalSet read = IntervalSet(Interval()).without(time_unread(peaks, &Peak::cpu_time));
    for (const Peak* peak : peaks) {
      each_held(row_.held_spans, peak->when, [&](const HeldSpan&, Interval part) {
        row_.use.cores_used +=
            (Fraction(read.overlap(part), peak->when.length()) * peak->cpu_time.value_or(0)).rounded(3);
      });
    }
    add_requests(read);
  }

  void add_requests(const IntervalSet& read) {
    for (const HeldSpan& span : row_.held_spans) {
      const Seconds seconds = read.overlap(span.when);
      row_.use.cpu_seconds += seconds;
      row_.use.cores_requested += span.cpus * seconds;
    }
  }

  WorkloadUse& row_;
  std::int64_t idle_level_;
  Downtime& downtime_;
};

/// Names the workloads whose GPUs were read and that the history does not have.
void report_strays(const Cluster& cluster, const ReadingIndex& index, Interval period, Notes& notes) {
  std::set<ReadingIndex::Key> strays;
  for (const auto& [key, readings] : index.all()) {
    for (const Reading* reading : readings) {
      if (reading->gauge == Gauge::cpu) continue;
      each_slot(*reading, [&, &key = key](Interval when, std::int64_t) {
        if (cluster.history.coverage.overlap(when.clip(period)) > 0) strays.insert(key);
      });
      if (strays.contains(key)) break;
    }
  }
  for (auto usage = cluster.history.usage.begin(); usage != cluster.history.usage.end() && !strays.empty(); ++usage) {
    if (usage->request->claims.empty()) continue;
    for (const Symbol project : {usage->project, Symbol()}) strays.erase({project, usage->workload.view()});
  }
  std::vector<std::string> names;
  names.reserve(strays.size());
  for (const auto& [project, workload] : strays)
    names.push_back(fmt::format("{}{}{}", project.str(), project.empty() ? "" : "/", workload));
  if (!names.empty()) {
    notes.warn({"readings-without-usage", cluster.name},
               "{}: there are readings for {}, which held no GPU according to the history; they are left out",
               cluster.name.str(), abridged(names));
  }
}

}  // namespace

std::vector<WorkloadUse> measure(const Cluster& cluster, const Measuring& how, const Terms& terms, Filter& filter,
                                 Notes& notes) {
  const ReadingIndex index(cluster, how.period);
  std::vector<WorkloadUse> rows = find_held_spans(cluster, index, how, terms, filter, notes);
  Downtime downtime(terms.outages, cluster.name);
  std::vector<std::string> unpriced;
  for (WorkloadUse& row : rows) {
    Meter meter(row, how.idle_level, downtime);
    meter.read(index.readings(row.project, row.workload), index);
    meter.read(index.peaks(row.project, row.workload));
    if (row.use.idle_unpriced) unpriced.push_back(row.workload);
  }
  if (!how.window) report_strays(cluster, index, how.period, notes);
  if (!unpriced.empty() && !terms.rates.rates().empty()) {
    notes.note({"no-rate", cluster.name}, "{}: no rate applies to {}, so the cost of that idle time is unknown",
               cluster.name.str(), abridged(unpriced));
  }
  return rows;
}

std::vector<WorkloadUse> measure(std::span<const Cluster> clusters, const Measuring& how, const Terms& terms,
                                 Filter& filter, Notes& notes) {
  std::vector<WorkloadUse> rows;
  for (const Cluster& cluster : clusters)
    std::ranges::move(measure(cluster, how, terms, filter, notes), std::back_inserter(rows));
  return rows;
}

Interval span_of_readings(std::span<const Cluster> clusters) {
  Interval span = no_time;
  const auto widen = [&](Interval when, std::int64_t = 0) { span.widen(when); };
  for (const Cluster& cluster : clusters) {
    for (const Reading& reading : cluster.history.readings) {
      if (reading.gauge != Gauge::cpu && !reading.workload.empty()) each_slot(reading, widen);
    }
    for (const Peak& peak : cluster.history.peaks) widen(peak.when);
  }
  return span;
}

}  // namespace gpuacct
