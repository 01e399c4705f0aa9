#pragma once

#include <string>

#include "gpuacct/output/table.h"
#include "gpuacct/quotas/quota_fit.h"

namespace gpuacct {

Table fit_table(const FitReport& report);
/// What follows the table for a person: the pool's verdict, and the commands, whole.
std::string describe_fit(const FitReport& report);

}  // namespace gpuacct
