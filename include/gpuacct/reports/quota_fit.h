#pragma once

#include <string>

#include "gpuacct/analysis/quota_fit.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

Table fit_table(const FitReport& report);
/// What follows the table for a person: the pool's verdict, and the commands, whole.
std::string describe_fit(const FitReport& report);

}  // namespace gpuacct
