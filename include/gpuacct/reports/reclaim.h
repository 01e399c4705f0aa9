#pragma once

#include <string>
#include <vector>

#include "gpuacct/checks/reclaim.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

/// A POSIX shell script. `preamble` is lines that point the commands at the right cluster. A platform's commands go
/// to whichever cluster the shell is logged in to, so two clusters of one platform are an Error.
std::string reclaim_script(const std::vector<Reclaim>& plan, Instant now, const std::vector<std::string>& preamble);

Table reclaim_table(const std::vector<Reclaim>& plan);

}  // namespace gpuacct
