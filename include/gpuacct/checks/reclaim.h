#pragma once

#include <string>
#include <vector>

#include "gpuacct/checks/checks.h"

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

}  // namespace gpuacct
