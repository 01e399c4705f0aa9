#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpuacct/model/unit.h"

namespace gpuacct {

/// What a limit stands in the way of. Classes are separate limits on the same hardware and are never added up.
enum class QuotaClass : std::uint8_t {
  on_demand,
  all,  ///< Every class together.
  preemptible,
  workstation,
  preemptible_workstation,
  committed,
};

std::string to_string(QuotaClass quota_class);

/// What a workload counts for in the limit with this scope and metric.
struct Draw {
  Symbol scope;
  Symbol metric;
  Fraction amount;
};

/// The command that asks for a higher limit: the new limit goes between the two parts. Both are empty if there is none.
struct Raise {
  std::string before;
  std::string after;

  [[nodiscard]] std::string to(const Fraction& limit) const;
};

/// That a user may send work as a project, where the platform says so. Without a user it is the project's own.
struct Membership {
  Symbol project;
  Symbol user;
  Symbol partition;    ///< Set if it takes the place of the user's other one in this partition.
  Symbol default_qos;  ///< What a job gets that names none.
  /// Those that a job may have. Empty if the input does not say.
  std::vector<Symbol> allowed_qos;

  [[nodiscard]] bool may_use(Symbol qos) const;
};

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
  bool states_its_use = false;    ///< `used` is the platform's own sum of just what holders draw.
  std::string applies_to;         ///< Set if it counts only some of the project's work.

  /// Set if it holds in one region only. Such a platform lists every limit, so there a missing one is unknown;
  /// elsewhere what no limit names is unlimited.
  Symbol region;
  Symbol user;             ///< Set if it counts one user's work only.
  Symbol qos;              ///< Set if it counts only the work that is sent to this QOS.
  Symbol partition;        ///< Likewise.
  bool avoidable = false;  ///< A job that asks for nothing special does not come under it.
  bool per_job = false;    ///< It limits the size of each job, not the sum of them, so it has no `used`.
  bool in_bytes = false;
  bool in_minutes = false;  ///< It is a budget of time held, not a number held at once.
  Raise raise;

  /// True if it is a limit on this project, alone or with others.
  [[nodiscard]] bool covers(Symbol name) const;
  /// What these draws of one workload come to in this limit.
  [[nodiscard]] Fraction drawn(const std::vector<Draw>& draws) const;
  /// What is left, never below 0. Nothing if it is unlimited or the use is unknown.
  [[nodiscard]] std::optional<Fraction> free() const;
};

}  // namespace gpuacct
