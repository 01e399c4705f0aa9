#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/billing/terms.h"
#include "gpuacct/model/cluster.h"
#include "gpuacct/products/filter.h"

/// How much workloads used of the GPUs that they held.
namespace gpuacct {

/// A time in which a workload held the same devices at the same price.
struct HeldSpan {
  Interval when;
  Seconds billed = 0;
  Symbol nodes;
  Symbol partition;
  Fraction devices;  ///< The scheduler's units.
  std::optional<Fraction> cards;
  Fraction cpus;
  Fraction memory;
  std::optional<Fraction> list_price;  ///< The hourly price of all that is held.
  Fraction paid = 1;                   ///< The part of the price that is left after a discount.
};

/// The fullest that a device's memory has been.
struct MemoryPeak {
  std::int64_t mib = 0;
  std::optional<std::int64_t> of_mib;

  [[nodiscard]] std::optional<Fraction> part() const;
};

/// Readings summed up, for one workload or for many. Activity is a part of the device, from 0 to 1.
struct Use {
  std::optional<Fraction> gpu_seconds = Fraction();     ///< Held.
  std::optional<Fraction> device_seconds = Fraction();  ///< Held; unknown if only the readings say what was held.
  Fraction sampled_seconds;                             ///< Device-seconds with a reading of activity.

  /// The card-seconds at each level of activity, in tenths of a percent rounded up, and their sum times the level.
  std::map<std::int64_t, Fraction> levels;
  Fraction busy_seconds;
  std::optional<Fraction> peak;
  bool has_step_peaks = false;
  bool shared = false;  ///< The readings are of devices that others used too.
  std::optional<MemoryPeak> memory;

  /// Not set if no reading says whether it was idle.
  std::optional<Fraction> idle_gpu_seconds;
  std::optional<Fraction> idle_cost;
  bool idle_unsized = false;
  bool idle_unpriced = false;

  /// Over the time in which the CPUs were read.
  Fraction cpu_seconds;
  Fraction cores_used;  ///< Core-seconds, as is `cores_requested`.
  Fraction cores_requested;

  [[nodiscard]] std::optional<Fraction> coverage() const;
  [[nodiscard]] std::optional<Fraction> mean() const;
  /// The level that the five-minute means stayed at or under for 95% of the time read.
  [[nodiscard]] std::optional<Fraction> p95() const;
  Use& operator+=(const Use& other);
};

struct WorkloadUse {
  const Cluster* cluster = nullptr;
  Symbol project;
  Symbol user;
  std::string workload;
  std::optional<Product> product;  ///< What all of its GPUs have in common.
  Symbol profile;
  std::vector<HeldSpan> held_spans;  ///< In order, and apart.
  Use use;
  /// How much of the time held has a reading of any of its devices.
  Seconds activity_read = 0;
  Seconds memory_read = 0;
};

struct Measuring {
  Interval period;
  Instant now;
  Fraction idle_level{1, 100};  ///< Five minutes with no more activity than this are idle.
  /// If set, the part of the period that is measured for each workload.
  std::function<Interval(Symbol project, std::string_view workload)> window;
};

/// A row for each workload that held GPUs in the period, by project and name. What was held comes from the history;
/// where there is none, from a snapshot, or else from the readings themselves. The result points at `cluster`.
std::vector<WorkloadUse> measure(const Cluster& cluster, const Measuring& how, const Terms& terms, Filter& filter,
                                 Notes& notes);
std::vector<WorkloadUse> measure(std::span<const Cluster> clusters, const Measuring& how, const Terms& terms,
                                 Filter& filter, Notes& notes);

/// From the first reading of a GPU to the last; empty if there is none.
Interval span_of_readings(std::span<const Cluster> clusters);

/// The memory that a workload can count on in a slice. The name's figure is rounded up, so it is read as 10^9 bytes.
std::optional<std::int64_t> slice_memory_mib(Symbol profile);

}  // namespace gpuacct
