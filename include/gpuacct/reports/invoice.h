#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gpuacct/billing/invoice.h"
#include "gpuacct/output/render.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

enum class Layout : std::uint8_t {
  gpuacct,
  nerc,       ///< The columns that NERC's scripts write.
  focus_1_2,  ///< FinOps FOCUS. This release names the provider in two columns that the next replaces.
  focus_1_4,
  journal,  ///< A debit and a credit for each line.
};

Table invoice_table(const std::vector<InvoiceLine>& lines);
/// A cost cannot be null in FOCUS, so there unpriced lines are left out.
Table invoice_table(const std::vector<InvoiceLine>& lines, Layout layout, const Terms& terms, Instant generated);
/// A month that was closed before lines were postings, as it was sent: without the later columns, and in NERC's layout
/// with a row for each line.
Table invoice_table_as_sent(const std::vector<InvoiceLine>& lines, Layout layout, const Terms& terms,
                            Instant generated);

/// The journal in the plain text that hledger and ledger read.
std::string journal_text(const std::vector<InvoiceLine>& lines, const TimeZone& zone);

const std::vector<std::string>& invoice_groups();
/// The lines added up by some of invoice_groups().
Table invoice_totals(const std::vector<InvoiceLine>& lines, const std::vector<std::string>& by);

/// `style` with what the program that takes the layout in expects of a CSV file.
Style style_for(Layout layout, Style style);

/// One of two invoices that are compared.
struct Compared {
  std::string name;  ///< Of its period.
  std::vector<InvoiceLine> lines;
  /// The clusters that it has any data for; nothing if it is known to be whole.
  std::optional<std::set<Symbol>> clusters;
};

/// What each project owes in one invoice against another, the largest change first.
Table comparison_table(const Compared& now, const Compared& before);

}  // namespace gpuacct
