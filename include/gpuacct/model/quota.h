#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpuacct/model/unit.h"

namespace gpuacct {

/// What a limit stands in the way of. Classes are separate gates on the same hardware and are never added up.
enum class QuotaClass : std::uint8_t {
  on_demand,
  all,  ///< Every class together.
  preemptible,
  workstation,
  preemptible_workstation,
  committed,
};

std::string to_string(QuotaClass quota_class);

/// One limit on one project, or on several together.
struct Quota {
  Symbol project;               ///< Empty for a limit that several projects share.
  std::vector<Symbol> members;  ///< The projects that share it.
  Symbol scope;                 ///< A region, `global`, or the quota's own name.
  Symbol metric;
  /// The GPUs that it counts. Nothing for a limit on anything else, such as CPUs.
  std::optional<Unit> unit;
  QuotaClass quota_class = QuotaClass::on_demand;
  std::optional<Fraction> limit;  ///< Nothing if it is unlimited.
  std::optional<Fraction> used;   ///< Nothing if the input does not say.
  std::string applies_to;         ///< Set if it counts only some of the project's work.

  /// What is left, never below 0. Nothing if it is unlimited or the use is unknown.
  [[nodiscard]] std::optional<Fraction> free() const;
};

}  // namespace gpuacct
