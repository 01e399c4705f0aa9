#pragma once

#include <string>

#include "gpuacct/audit/audit.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

Table audit_table(const Audit& audit);

}  // namespace gpuacct
