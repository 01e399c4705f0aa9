#pragma once

#include <string>

#include "gpuacct/audit/audit.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

Table audit_table(const Audit& audit);

/// The rendered table, followed by the result, each row's note, and what each test compares. `scope` is the time that
/// was audited, in words.
std::string audit_page(const Audit& audit, const std::string& table, const std::string& scope);
/// The same around a table in Markdown, which has the notes itself.
std::string audit_in_markdown(const Audit& audit, const std::string& table, const std::string& scope);

}  // namespace gpuacct
