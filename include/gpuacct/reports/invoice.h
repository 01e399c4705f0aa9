#pragma once

#include <vector>

#include "gpuacct/billing/invoice.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

Table invoice_table(const std::vector<InvoiceLine>& lines);

/// The columns that NERC's scripts write. The program that takes such a file in reads `|` as the quote character.
Table nerc_invoice_table(const std::vector<InvoiceLine>& lines, const TimeZone& zone, Instant generated);
constexpr char nerc_quote = '|';

}  // namespace gpuacct
