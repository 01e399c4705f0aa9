#pragma once

#include <vector>

#include "gpuacct/analysis/quota_diff.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

Table differences_table(const std::vector<QuotaDifference>& differences);

}  // namespace gpuacct
