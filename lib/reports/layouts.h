#pragma once

#include <vector>

#include "gpuacct/reports/invoice.h"

namespace gpuacct {

Table focus_invoice_table(const std::vector<InvoiceLine>& lines, const Terms& terms, Layout release);
Table journal_table(const std::vector<InvoiceLine>& lines, const TimeZone& zone);

/// One row for each line.
Table nerc_invoice_table(const std::vector<InvoiceLine>& lines, const TimeZone& zone, Instant generated);
/// The lines as NERC's pipeline can take them: one net line for each item. What it would misread is an Error.
std::vector<InvoiceLine> net_lines(const std::vector<InvoiceLine>& lines);

/// Null for a charge that is on no cluster.
inline Cell platform_of(const InvoiceLine& line) {
  return line.cluster.empty() ? Cell() : Cell(to_string(line.platform));
}
/// Null for a project with one payer.
inline Cell share_percent_of(const InvoiceLine& line) { return line.share == 1 ? Cell() : Cell(line.share * 100); }
inline Cell rate_of(const InvoiceLine& line) { return line.rate ? Cell(line.rate->per_hour) : Cell(); }
inline Cell cost_of(const InvoiceLine& line) { return line.cost ? Cell(line.cost->amount()) : Cell(); }

}  // namespace gpuacct
