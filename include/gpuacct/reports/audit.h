#pragma once

#include <string>

#include "gpuacct/audit/audit.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

Table audit_table(const Audit& audit);

/// What follows the table on the page: the result, each row's note, and what each test compares. `scope` is the time
/// that was audited, in words.
std::string describe_audit(const Audit& audit, const std::string& scope);

}  // namespace gpuacct
