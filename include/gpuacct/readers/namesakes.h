#pragma once

#include <vector>

#include "gpuacct/model/holding.h"

namespace gpuacct {

/// Adds the uid to names that occur twice in a project, so that a name says which workload to stop.
void tell_namesakes_apart(std::vector<Holding>& holdings);

}  // namespace gpuacct
