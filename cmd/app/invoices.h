#pragma once

#include <string>
#include <vector>

#include "app/context.h"
#include "gpuacct/books/invoices.h"

namespace gpuacct::cmd {

using Purpose = InvoiceQuestion::Purpose;

/// What the options ask about the period.
InvoiceQuestion question_of(Context& context, Interval period, Purpose purpose = Purpose::print);

/// From files or sources, the period's lines. From the ledger, a closed month's frozen lines, or an open one's with
/// the adjustments that it carries.
Invoice invoice_for(Context& context, Interval period, Purpose purpose = Purpose::print);

/// The lines as text, in the layout and the format that the options ask for.
std::string in_layout(const Context& context, const std::vector<InvoiceLine>& lines, const Terms& terms,
                      Instant generated);

}  // namespace gpuacct::cmd
