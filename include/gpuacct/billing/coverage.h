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

  /// Gaps in an outage, in `accepted_gaps`, outside the source's dates, or among a few short ones.
  std::vector<Excused> excused;
  std::vector<Interval> open;
  /// Set if the short gaps add up to more than this, and so are not excused.
  std::optional<Seconds> allowance_exceeded;
};

Gaps find_gaps(const Cluster& cluster, Interval period, const Terms& terms);
std::string describe(const Gaps::Excused& excused);
std::string describe_open_gaps(const Gaps& gaps);

/// Reports every gap. One that is not excused makes the result incomplete.
void report_gaps(const Cluster& cluster, Interval period, const Terms& terms, Notes& notes);

/// Reports what is uncertain in the cluster's history for `period`, and table entries that no longer apply to a renamed
/// project.
void report_doubts(const Cluster& cluster, Interval period, const Terms& terms, Notes& notes);

/// Drops the doubts about how long a stopped VM kept its GPUs, where stopped time is not billed anyway.
void drop_unbilled_doubts(std::vector<Cluster>& clusters, const Terms& terms);

/// It makes the result incomplete, unless all of its time is in accepted_gaps.
void report_doubt(Symbol cluster, const Doubt& doubt, const Terms& terms, Notes& notes);

Doubt repeated_hour_doubt(Symbol cluster, const std::string& jobs, const IntervalSet& time);

}  // namespace gpuacct
