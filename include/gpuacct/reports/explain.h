#pragma once

#include <vector>

#include "gpuacct/billing/trace.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

/// The hours have a total only if they are of `one_line`.
Table explain_table(const std::vector<TracedHours>& rows, bool one_line);

}  // namespace gpuacct
