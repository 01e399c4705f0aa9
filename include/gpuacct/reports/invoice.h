#pragma once

#include <vector>

#include "gpuacct/billing/invoice.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

Table invoice_table(const std::vector<InvoiceLine>& lines);

/// The columns that NERC's scripts write. The program that takes such a file in reads `|` as the quote character.
Table nerc_invoice_table(const std::vector<InvoiceLine>& lines, const TimeZone& zone, Instant generated);
constexpr char nerc_quote = '|';

/// FinOps FOCUS. Release 1.2 names the provider in two columns that 1.4 replaces. A cost cannot be null there, so
/// unpriced lines are left out.
Table focus_invoice_table(const std::vector<InvoiceLine>& lines, const Terms& terms, bool release_1_2);

/// What each project owes in one invoice against another, the largest change first.
Table comparison_table(const std::vector<InvoiceLine>& now, const std::vector<InvoiceLine>& before);

}  // namespace gpuacct
