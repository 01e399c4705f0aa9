#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gpuacct/model/unit.h"

namespace gpuacct {

/// The kind of work that a limit applies to. Classes are separate limits on the same hardware and are never added up.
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

/// A user's right to submit jobs for a project, such as a Slurm association. Without a user, it has the project's own
/// settings.
struct Membership {
  Symbol project;
  Symbol user;
  Symbol partition;    ///< Set if it applies only in this partition.
  Symbol default_qos;  ///< The QOS of a job that names none.
  /// The QOS that a job may name. Empty if the input does not say.
  std::vector<Symbol> allowed_qos;
  /// The QOS of which the input has every limit. Any other may have limits that it lacks.
  std::vector<Symbol> qos_with_known_limits;

  [[nodiscard]] bool may_use(Symbol qos) const;
};

/// What a limit counts.
struct Measure {
  enum class Of : std::uint8_t { things, cpus, memory, storage };
  enum class Span : std::uint8_t {
    at_once,   ///< All that is held at one time.
    each_job,  ///< The size of each job, so the limit has no `used`.
    minutes,   ///< A budget of time held.
  };
  Of of = Of::things;
  Span span = Span::at_once;

  [[nodiscard]] bool is_per_job() const { return span == Span::each_job; }
  [[nodiscard]] bool in_minutes() const { return span == Span::minutes; }
  [[nodiscard]] bool in_bytes() const { return of >= Of::memory && !in_minutes(); }
};

/// Which of a project's work a limit counts. An empty field means any.
struct QuotaReach {
  QuotaClass quota_class = QuotaClass::on_demand;
  /// A platform with regions lists every limit, so there a missing one is unknown; elsewhere it means no limit.
  Symbol region;
  Symbol user;
  Symbol qos;
  Symbol partition;
  bool avoidable = false;  ///< It does not apply to a job with the default QOS, partition and priority.
  std::string words;       ///< The same in words: `user bob, QOS high`.
};

/// A queue and flavor through which a job can be admitted. The job needs room in all the limits of one route.
struct Route {
  Symbol queue;
  Symbol flavor;  ///< Set where the queue admits only what one of its flavors has.

  friend auto operator<=>(const Route&, const Route&) = default;
};

/// The extra facts about the limit of a queue, or of a group of queues.
struct QueueLimit {
  std::vector<Route> routes;
  std::optional<Fraction> guaranteed;  ///< What is the queue's own. Use beyond that is borrowed.
  Fraction taken_by_others;            ///< The part of the limit that other queues are using.
  bool closed = false;                 ///< It admits nothing at present.
  bool weighs_slices = false;          ///< A MIG slice counts for its compute slices, and not for 1.
  /// The names by which projects know the queue, each with its project.
  std::vector<std::pair<Symbol, Symbol>> local_names;
};

/// One limit on one project, or on several together.
struct Quota {
  Symbol project;               ///< Empty for a limit that several projects share.
  std::vector<Symbol> members;  ///< The projects that share it.
  Symbol scope;                 ///< A region, `global`, or the name of the quota or queue.
  Symbol metric;
  /// The GPUs that it counts. Nothing for a limit on anything else, such as CPUs.
  std::optional<Unit> unit;
  Measure measure;
  QuotaReach reach;
  std::optional<Fraction> limit;  ///< Nothing if it is unlimited.
  std::optional<Fraction> used;   ///< Nothing if the input does not say.
  bool states_its_use = false;    ///< The platform reported `used`, and it should equal the holders' sum.
  /// If a job comes under several limits with one metric, only those with the highest precedence apply to it.
  int precedence = 0;
  std::optional<QueueLimit> queue;
  Raise raise;

  /// True if it is a limit on this project, alone or with others.
  [[nodiscard]] bool covers(Symbol name) const;
  /// How much one workload, with these draws, uses of this limit.
  [[nodiscard]] Fraction drawn(const std::vector<Draw>& draws) const;
  /// What is left, never below 0. Nothing if it is unlimited or the use is unknown.
  [[nodiscard]] std::optional<Fraction> free() const;
  /// What is known to fill it, by its own projects and by other queues.
  [[nodiscard]] Fraction filled() const { return used.value_or(0) + (queue ? queue->taken_by_others : 0); }
  [[nodiscard]] bool is_closed() const { return queue && queue->closed; }
  /// Nothing unless it is a queue's, with a guarantee.
  [[nodiscard]] std::optional<Fraction> borrowed() const;
};

}  // namespace gpuacct
