#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/context.h"
#include "gpuacct/billing/invoice.h"

namespace gpuacct::cmd {

/// The invoice of a period, and what it was made from.
struct Invoice {
  std::vector<InvoiceLine> lines;
  Terms terms;
  std::vector<Cluster> clusters;     ///< For a closed month, only if they were asked for.
  std::optional<Instant> closed_at;  ///< Set if the lines are the frozen ones.
};

/// `2025-10` if the period is just that month; else empty.
std::string month_name(const Context& context, Interval period);

/// From files or sources, the period's lines. From the ledger, a closed month's frozen lines, or an open one's with
/// the adjustments that it carries.
Invoice invoice_for(Context& context, Interval period, bool with_history = false);

}  // namespace gpuacct::cmd
