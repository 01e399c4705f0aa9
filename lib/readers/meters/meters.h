#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "gpuacct/readers/reader.h"

namespace gpuacct::meters {

/// What an exporter or nvidia-smi measures. Several of these make one Gauge.
enum class Meter : std::uint8_t { utilisation, engine, used, free, reserved, total, cores, cpu_counter };

struct Sample {
  Instant at;
  std::int64_t value = 0;  ///< MiB of memory; millionths of anything else.
};

/// The samples of one meter of one device for one workload.
struct Track {
  Meter meter = Meter::utilisation;
  Reading subject;  ///< Without its gauge, hour and slots.
  /// Set if each sample summarises this much time before it. Otherwise a sample stands for the time until the next.
  std::optional<Seconds> window;
  std::vector<Sample> samples;

  /// Takes a sample as it was printed. A sentinel, NaN or value out of range is left out, and the result is false.
  bool add(Instant at, std::string_view text);
};

/// The time that a sample stands for, from the most usual distance between the samples of one input.
Seconds usual_step(const std::vector<const Track*>& tracks, std::optional<Seconds> stated);
/// The time to assume for a sample that has none.
Instant just_before(Instant now);

/// The readings of one cluster, from any number of inputs.
class Meters : public Draft {
 public:
  void add(Track& track, Seconds step);

  void absorb(Draft& other) override;
  void finish(Cluster& cluster, Batch& batch, const ReadOptions& options) override;

 private:
  /// Used, free, reserved and total memory at one instant.
  using Memory = std::array<std::optional<std::int64_t>, 4>;
  /// A device and its MIG profile, since an instance's number can be reused for another profile.
  using Device = std::pair<Symbol, Symbol>;

  void note_memory(const Track& track);
  [[nodiscard]] std::map<Device, std::int64_t> sizes() const;

  std::vector<Reading> readings_;
  /// Engine activity, which is used where there is no other measure of activity.
  std::vector<Reading> engine_;
  std::map<Device, std::map<Instant, Memory>> memory_;
};

template <Platform Where>
struct MetersOf final : Meters {
  static constexpr Platform platform = Where;
};

}  // namespace gpuacct::meters
