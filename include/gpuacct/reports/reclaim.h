#pragma once

#include <string>
#include <vector>

#include "gpuacct/reports/check.h"

namespace gpuacct {

/// One owner to stop.
struct Reclaim {
  const Cluster* cluster = nullptr;
  const Holding* holding = nullptr;
  std::vector<std::string> reasons;
  std::vector<Stop> stops;  ///< More than one where its parts are stopped apart, as a CronJob's jobs are.
};

/// The owners of the holdings that the findings name, each once. Those marked to keep are left out.
std::vector<Reclaim> plan_reclaim(const std::vector<ClusterFinding>& findings);

/// A POSIX shell script. `preamble` is lines that point the commands at the right cluster. A platform's commands go
/// to whichever cluster the shell is logged in to, so two clusters of one platform are an Error.
std::string reclaim_script(const std::vector<Reclaim>& plan, Instant now, const std::vector<std::string>& preamble);

Table reclaim_table(const std::vector<Reclaim>& plan);

}  // namespace gpuacct
