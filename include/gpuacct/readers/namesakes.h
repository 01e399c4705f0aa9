#pragma once

#include <vector>

#include "gpuacct/model/holding.h"

namespace gpuacct {

/// For a platform on which names can repeat within a project: those that do get their uid added, since an owner's name
/// has to tell which one is to be stopped.
void tell_namesakes_apart(std::vector<Holding>& holdings);

}  // namespace gpuacct
