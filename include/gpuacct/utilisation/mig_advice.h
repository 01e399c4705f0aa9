#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gpuacct/catalogue/mig.h"
#include "gpuacct/utilisation/activity.h"

namespace gpuacct {

enum class MigVerdict : std::uint8_t {
  fits,
  too_large,
  too_busy,
  several_gpus,
  no_mig,
  too_few_readings,
  not_whole,  ///< It has a slice or a share already.
  unknown_card,
};

std::string to_string(MigVerdict verdict);

struct Advising {
  Fraction headroom{1, 5};  ///< Memory to spare above the peak.
  Seconds least_read = 30 * minute;
  Fraction occupancy = 1;  ///< The part of the time for which a freed card is taken to be sold.
};

struct Advice {
  WorkloadUse workload;
  MigVerdict verdict = MigVerdict::fits;
  std::string reason;
  /// What it was judged by: the 95th percentile, or the peak where there are only peaks.
  std::optional<Fraction> activity;
  const MigShape* shape = nullptr;  ///< Set if it fits.
  /// What its time cost, and would have cost on the slice, at the configured rates.
  std::optional<Fraction> cost;
  std::optional<Fraction> slice_cost;

  [[nodiscard]] std::optional<Fraction> saving() const;
};

/// The smallest profile that holds each workload's memory and activity, or why none does.
std::vector<Advice> advise(std::vector<WorkloadUse> workloads, const Advising& how, const Terms& terms);

/// The cards of one product in one cluster, split for the workloads that fit a slice.
struct MigPlan {
  const Cluster* cluster = nullptr;
  Product product;
  std::int64_t workloads = 0;
  std::int64_t cards_now = 0;  ///< The most that those workloads held at once.
  /// One for each card. They have as many of each profile as were wanted at once, so they never need to change.
  std::vector<MigLayout> layouts;
  std::optional<std::int64_t> cards_per_node;  ///< The fewest that any of the workloads' nodes has.

  std::optional<Fraction> saving = Fraction();  ///< What the users save is what the site loses.
  std::optional<Fraction> list_value;           ///< Of the freed cards, through the time that the saving is for.
  Fraction occupancy;

  [[nodiscard]] std::int64_t cards_freed() const { return cards_now - std::ssize(layouts); }
  [[nodiscard]] std::optional<Fraction> resale() const;
  [[nodiscard]] std::optional<Fraction> net() const;
  /// The part of the period for which the freed cards must be sold to make up the loss.
  [[nodiscard]] std::optional<Fraction> break_even() const;
};

std::vector<MigPlan> plan_mig(std::span<const Advice> advice, Interval period, const Advising& how, const Terms& terms,
                              Notes& notes);

}  // namespace gpuacct
