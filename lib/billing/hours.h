#pragma once

#include <array>
#include <map>
#include <string_view>
#include <tuple>

#include "gpuacct/billing/charges.h"

namespace gpuacct {

/// Adds up time exactly, and rounds it once, in the way that each charge's rate says.
class Hours {
 public:
  void add(const Charge& charge) {
    if (charge.rounding == Rounding::up_per_workload) {
      const Usage& usage = *charge.usage;
      by_workload_[{usage.uid.empty() ? usage.workload.view() : std::string_view(usage.uid.str()), charge.part,
                    charge.units.count}] += charge.billed();
    }
    seconds_by_units_.at(static_cast<std::size_t>(charge.rounding))[charge.units.count] += charge.billed();
    terms_hold_.widen(charge.terms_hold);
  }

  [[nodiscard]] Fraction exact() const {
    return exact(Rounding::none) + exact(Rounding::up) + exact(Rounding::up_per_workload);
  }
  [[nodiscard]] Fraction rounded() const {
    Fraction hours = exact(Rounding::none) + exact(Rounding::up).ceil();
    for (const auto& [workload, seconds] : by_workload_)
      hours += to_hours(seconds).ceil() * std::get<Fraction>(workload);
    return hours.rounded(4);
  }
  /// From the first to the last instant at which the rate and payer of any of the charges applied.
  [[nodiscard]] Interval terms_hold() const { return terms_hold_; }

 private:
  [[nodiscard]] Fraction exact(Rounding rounding) const {
    Fraction unit_seconds;
    for (const auto& [units, seconds] : seconds_by_units_.at(static_cast<std::size_t>(rounding)))
      unit_seconds += units * seconds;
    return to_hours(unit_seconds);
  }

  std::array<std::map<Fraction, Seconds>, 3> seconds_by_units_;  ///< For each way of rounding.
  /// Shares that a workload holds at once each have their own elapsed time.
  std::map<std::tuple<std::string_view, std::size_t, Fraction>, Seconds> by_workload_;
  Interval terms_hold_ = no_time;
};

}  // namespace gpuacct
