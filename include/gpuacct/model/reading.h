#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "gpuacct/base/interval.h"
#include "gpuacct/base/symbol.h"

/// How hard workloads used what they held. Readings never affect an invoice.
namespace gpuacct {

enum class Gauge : std::uint8_t {
  activity,  ///< The mean, in millionths of the device.
  memory,    ///< The peak, in MiB.
  cpu,       ///< The mean, in millionths of a core.
};
constexpr std::int64_t millionths = 1'000'000;

std::string to_string(Gauge gauge);

/// A summary of the samples in five minutes of the clock. `from` and `until` are seconds from the slot's start, and
/// span its samples. An empty slot had no samples, so its value is unknown.
struct Slot {
  static constexpr Seconds length = 5 * minute;

  std::uint16_t from = 0;
  std::uint16_t until = 0;
  std::uint32_t value = 0;

  [[nodiscard]] bool empty() const { return until <= from; }
  /// Takes in another summary of the same five minutes. Time that both cover counts once.
  void merge(const Slot& other, Gauge gauge);
  friend auto operator<=>(const Slot&, const Slot&) = default;
};

/// One gauge of one device, for one workload, through one hour of the clock.
struct Reading {
  Symbol project;   ///< Empty where the input names only the workload.
  Symbol workload;  ///< As in Usage. On a host without a scheduler, the device's index.
  Symbol node;
  Symbol device;  ///< A card's UUID, with the instance of a slice; for `cpu`, the container.
  Gauge gauge = Gauge::activity;
  Instant start;  ///< On the hour.

  Symbol product;               ///< As the driver names it.
  Symbol mig;                   ///< The profile, if the device is a slice.
  bool shared = false;          ///< The input says that others use the device too.
  std::int64_t memory_mib = 0;  ///< What the device has; 0 if not stated.
  std::array<Slot, hour / Slot::length> slots{};

  [[nodiscard]] auto key() const { return std::tie(project, workload, node, device, gauge, start); }
  /// The time that a slot's samples stand for.
  [[nodiscard]] Interval when(std::size_t slot) const;
  /// Takes in a reading with the same key.
  void merge(const Reading& other);
  friend bool operator==(const Reading&, const Reading&) = default;
};

/// Leaves one reading for each key, in the order of the keys. The result does not depend on the order given.
void unite(std::vector<Reading>& readings);

/// What a scheduler recorded of one step of a job: its highest readings, which say nothing of the time in between.
struct Peak {
  Symbol project;
  std::string workload;
  Symbol step;
  Interval when;
  std::optional<std::int64_t> activity;    ///< Of the busiest task, in millionths of a card.
  std::optional<std::int64_t> memory_mib;  ///< Of all tasks together.
  std::optional<Seconds> cpu_time;         ///< Of all tasks together.
  std::int64_t gpus = 0;                   ///< How many of its job's GPUs it had; 0 also if the input does not say.

  friend auto operator<=>(const Peak&, const Peak&) = default;
};

/// Leaves one record for each run of a step, with the highest figures of its copies.
void unite(std::vector<Peak>& peaks);

}  // namespace gpuacct
