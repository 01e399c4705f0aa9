#pragma once

#include <vector>

#include "gpuacct/output/table.h"
#include "gpuacct/quotas/quota_diff.h"

namespace gpuacct {

Table differences_table(const std::vector<QuotaDifference>& differences);

}  // namespace gpuacct
