#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpuacct/base/interval.h"
#include "gpuacct/model/unit.h"

namespace gpuacct {

/// Units on a node, or on several if the input does not say how they are spread.
struct Placement {
  Symbol nodes;  ///< A hostlist.
  std::vector<Claim> claims;
};

/// A pod or job that holds GPUs now.
struct Holding {
  std::string id;   ///< The pod's name or the job's number.
  std::string uid;  ///< The same in no other cluster; may be empty.
  Symbol project;
  Symbol user;
  std::vector<Placement> placements;
};

}  // namespace gpuacct
