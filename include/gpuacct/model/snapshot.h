#pragma once

#include <vector>

#include "gpuacct/model/allocation.h"
#include "gpuacct/model/finding.h"
#include "gpuacct/model/holding.h"
#include "gpuacct/model/node.h"
#include "gpuacct/model/quota.h"
#include "gpuacct/model/witness.h"

namespace gpuacct {

/// The state of one cluster at one moment.
struct Snapshot {
  std::vector<Node> nodes;
  std::vector<Holding> holdings;
  std::vector<Holding> waiting;  ///< Their placements name no node.
  /// Placeholders that hold GPUs only for other workloads, which are among the holdings of this cluster or another.
  std::vector<Holding> stand_ins;
  std::vector<Workbench> workbenches;
  std::vector<Quota> quotas;
  std::vector<Membership> memberships;
  std::vector<Allocation> allocations;
  std::vector<Finding> findings;  ///< The findings that only a reader can make.
  std::vector<Witness> witnesses;
};

}  // namespace gpuacct
