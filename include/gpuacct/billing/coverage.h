#pragma once

#include <optional>
#include <string>
#include <vector>
#include "gpuacct/base/notes.h"
#include "gpuacct/billing/terms.h"
#include "gpuacct/model/cluster.h"

namespace gpuacct {

/// The time in a period for which a cluster has no history.
struct Gaps {
  struct Excused {
    std::vector<Interval> gaps;
    std::string why;
  };

  /// Those in an outage, accepted with a reason, outside the cluster's life, or among a few short ones.
  std::vector<Excused> excused;
  std::vector<Interval> open;
  std::optional<Seconds> allowance_exceeded;  ///< The short ones add up to more than this, and so are open.
};

Gaps find_gaps(const Cluster& cluster, Interval period, const Terms& terms);
std::string describe(const Gaps::Excused& excused);
std::string describe_open_gaps(const Gaps& gaps);

/// Names them all. An open one makes the result incomplete.
void report_gaps(const Cluster& cluster, Interval period, const Terms& terms, Notes& notes);

/// Names what the cluster's history leaves open in `period`, and the entries that a project's new name has lost.
void report_doubts(const Cluster& cluster, Interval period, const Terms& terms, Notes& notes);

/// For an invoice, which does not care how long a stopped machine kept its GPUs in time that is not billed.
void drop_unbilled_doubts(std::vector<Cluster>& clusters, const Terms& terms);

/// It makes the result incomplete, unless all of its time is in accepted_gaps.
void report_doubt(Symbol cluster, const Doubt& doubt, const Terms& terms, Notes& notes);

Doubt repeated_hour_doubt(Symbol cluster, const std::string& jobs, const IntervalSet& time);

}  // namespace gpuacct
