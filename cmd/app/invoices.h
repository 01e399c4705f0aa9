#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "app/context.h"
#include "gpuacct/billing/invoice.h"

namespace gpuacct::cmd {

/// The invoice of a period, and what it was made from.
struct Invoice {
  std::vector<InvoiceLine> lines;
  /// The period's own comes first. A closed month's has its clusters, and those of the months that it adjusts follow,
  /// only if the invoice is to be explained.
  std::vector<PricingBasis> bases;
  std::optional<Instant> closed_at;  ///< Set if the lines are the frozen ones.
};

enum class Purpose : std::uint8_t { print, explain, compare_with };

/// `2025-10` if the period is just that month; else empty.
std::string month_name(const Context& context, Interval period);

/// From files or sources, the period's lines. From the ledger, a closed month's frozen lines, or an open one's with
/// the adjustments that it carries.
Invoice invoice_for(Context& context, Interval period, Purpose purpose = Purpose::print);

/// The lines as text, in the layout and the format that the options ask for.
std::string in_layout(const Context& context, const std::vector<InvoiceLine>& lines, const Terms& terms,
                      Instant generated);

}  // namespace gpuacct::cmd
