#pragma once

#include <vector>

#include "gpuacct/analysis/quota_list.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

Table quota_table(const std::vector<QuotaRow>& rows);

}  // namespace gpuacct
