#pragma once

#include <vector>

#include "gpuacct/output/table.h"
#include "gpuacct/quotas/quota_list.h"

namespace gpuacct {

Table quota_table(const std::vector<QuotaRow>& rows);

}  // namespace gpuacct
