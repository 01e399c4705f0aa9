#pragma once

#include <vector>

#include "gpuacct/accounts/balance.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

Table balance_table(const std::vector<Balance>& balances);

}  // namespace gpuacct
