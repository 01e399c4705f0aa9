#include "meters.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>

namespace gpuacct::meters {
namespace {

constexpr Seconds exporter_interval = 30;
/// A sample stands for at most this long. If samples are further apart, the rest of the time has no reading.
constexpr Seconds widest_step = hour;
constexpr std::int64_t most_cores = 4000;

struct Scale {
  double most;  ///< The largest valid value. DCGM's codes for "no value" are all above it.
  double factor;
};

Scale scale_of(Meter meter) {
  switch (meter) {
    case Meter::utilisation: return {100, millionths / 100.0};
    case Meter::engine: return {1, millionths};
    case Meter::cores: return {most_cores, millionths};
    case Meter::cpu_counter: return {1e12, millionths};
    default: return {16e6, 1};
  }
}

/// Distributes intervals of constant value into the slots of hourly readings. The intervals must come in order of time.
class Slotter {
 public:
  Slotter(const Reading& subject, Gauge gauge, std::vector<Reading>& readings)
      : blank_(subject), readings_(readings), first_(readings.size()) {
    blank_.gauge = gauge;
  }

  void add(Interval when, std::int64_t value) {
    while (!when.empty()) {
      const Instant slot = when.start - when.start.epoch % Slot::length;
      const Interval part = when.clip({slot, slot + Slot::length});
      if (slot != slot_ || seconds_ == 0) {
        open(slot);
        current().from = static_cast<std::uint16_t>(part.start - slot);
      }
      seconds_ += part.length();
      sum_ += part.length() * value;
      const std::int64_t summary = blank_.gauge == Gauge::memory ? std::max<std::int64_t>(current().value, value)
                                                                 : (sum_ + seconds_ / 2) / seconds_;
      current().until = static_cast<std::uint16_t>(part.end - slot);
      current().value = static_cast<std::uint32_t>(summary);
      when.start = part.end;
    }
  }

 private:
  void open(Instant slot) {
    slot_ = slot;
    seconds_ = sum_ = 0;
    blank_.start = slot - slot.epoch % hour;
    if (readings_.size() == first_ || readings_.back().start != blank_.start) readings_.push_back(blank_);
  }
  Slot& current() { return readings_.back().slots.at(static_cast<std::size_t>((slot_ - blank_.start) / Slot::length)); }

  Reading blank_;
  std::vector<Reading>& readings_;
  std::size_t first_;
  Instant slot_;
  Seconds seconds_ = 0;
  std::int64_t sum_ = 0;
};

void add_gauge(const Track& track, Seconds step, Slotter slotter) {
  Instant done;
  for (auto sample = track.samples.begin(); sample != track.samples.end(); ++sample) {
    Interval when{sample->at, sample->at + step};
    if (track.window) {
      when = {std::max(done, sample->at - *track.window), sample->at};
    } else if (sample + 1 != track.samples.end() && sample[1].at - sample->at <= step + step / 2) {
      when.end = sample[1].at;  // Scrapes are never quite even.
    }
    slotter.add(when, sample->value);
    done = when.end;
  }
}

/// A counter that falls has started again from 0.
void add_counter(const Track& track, Seconds step, Slotter slotter) {
  for (std::size_t index = 1; index < track.samples.size(); ++index) {
    const Sample& last = track.samples[index - 1];
    const Sample& next = track.samples[index];
    const Interval when{last.at, next.at};
    if (when.empty() || when.length() > std::max(2 * step, Slot::length)) continue;
    const std::int64_t cores = (next.value < last.value ? next.value : next.value - last.value) / when.length();
    if (cores <= most_cores * millionths) slotter.add(when, cores);
  }
}

/// Fills the empty slots of `readings` from `spare`. Both must have been through `unite`.
void fill_from(const std::vector<Reading>& spare, std::vector<Reading>& readings) {
  const auto by_key = [](const Reading& left, const Reading& right) { return left.key() < right.key(); };
  const auto count = std::ssize(readings);
  for (const Reading& other : spare) {
    const auto found = std::lower_bound(readings.begin(), readings.begin() + count, other, by_key);
    if (found == readings.begin() + count || found->key() != other.key()) {
      readings.push_back(other);
      continue;
    }
    for (std::size_t slot = 0; slot < other.slots.size(); ++slot) {
      if (found->slots.at(slot).empty()) found->slots.at(slot) = other.slots.at(slot);
    }
  }
}

}  // namespace

/// Exporters print doubles, so that is what is read; from here on the figures are whole numbers.
bool Track::add(Instant at, std::string_view text) {
  double number = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, number);
  const Scale scale = scale_of(meter);
  const bool in_range = number >= 0 && number <= scale.most;
  if (error != std::errc() || end != last || !in_range || at.epoch < day || at >= distant_future) return false;
  samples.push_back({at, std::llround(number * scale.factor)});
  return true;
}

Seconds usual_step(const std::vector<const Track*>& tracks, std::optional<Seconds> stated) {
  std::map<Seconds, std::size_t> distances;
  for (const Track* track : tracks) {
    for (std::size_t index = 1; index < track->samples.size(); ++index) {
      const Seconds distance = track->samples[index].at - track->samples[index - 1].at;
      if (distance > 0) ++distances[distance];
    }
  }
  const auto usual = std::ranges::max_element(distances, {}, [](const auto& entry) { return entry.second; });
  return std::min(usual == distances.end() ? stated.value_or(exporter_interval) : usual->first, widest_step);
}

Instant just_before(Instant now) { return now - exporter_interval; }

/// A device's memory size does not change, so the first sample of each day is enough to work it out.
void Meters::note_memory(const Track& track) {
  const auto part = static_cast<std::size_t>(track.meter) - static_cast<std::size_t>(Meter::used);
  auto& instants = memory_[{track.subject.device, track.subject.mig}];
  Seconds last_day = -1;
  for (const Sample& sample : track.samples) {
    if (std::exchange(last_day, sample.at.epoch / day) == sample.at.epoch / day) continue;
    auto& value = instants[sample.at].at(part);
    value = std::max(value.value_or(0), sample.value);
  }
}

void Meters::add(Track& track, Seconds step) {
  topics.mark(Topic::readings);
  std::ranges::sort(track.samples, {}, [](const Sample& sample) { return std::pair(sample.at, sample.value); });
  if (track.meter >= Meter::used && track.meter <= Meter::total) note_memory(track);
  switch (track.meter) {
    case Meter::utilisation: return add_gauge(track, step, {track.subject, Gauge::activity, readings_});
    case Meter::engine: return add_gauge(track, step, {track.subject, Gauge::activity, engine_});
    case Meter::used: return add_gauge(track, step, {track.subject, Gauge::memory, readings_});
    case Meter::cores: return add_gauge(track, step, {track.subject, Gauge::cpu, readings_});
    case Meter::cpu_counter: return add_counter(track, step, {track.subject, Gauge::cpu, readings_});
    default: return;
  }
}

void Meters::absorb(Draft& other) {
  auto& more = dynamic_cast<Meters&>(other);
  std::ranges::move(more.readings_, std::back_inserter(readings_));
  std::ranges::move(more.engine_, std::back_inserter(engine_));
  for (const auto& [device, instants] : more.memory_) {
    for (const auto& [at, parts] : instants) {
      Memory& kept = memory_[device][at];
      std::ranges::transform(kept, parts, kept.begin(), [](auto left, auto right) { return std::max(left, right); });
    }
  }
}

std::map<Meters::Device, std::int64_t> Meters::sizes() const {
  std::map<Device, std::int64_t> found;
  for (const auto& [device, instants] : memory_) {
    std::int64_t& size = found[device];
    for (const auto& [at, parts] : instants) {
      const auto& [used, free, reserved, total] = parts;
      size = std::max(size, total.value_or(used && free ? *used + *free + reserved.value_or(0) : 0));
    }
  }
  return found;
}

void Meters::finish(Cluster&, Batch& batch, const ReadOptions& options) {
  unite(readings_);
  unite(engine_);
  fill_from(engine_, readings_);
  std::map<Device, std::int64_t> size = sizes();
  for (Reading& reading : readings_) {
    if (reading.gauge == Gauge::memory) reading.memory_mib = size[{reading.device, reading.mig}];
  }
  if (!readings_.empty())
    batch.add(Observation::Kind::readings, options.now, false).records.readings = std::move(readings_);
}

}  // namespace gpuacct::meters
