#pragma once

#include <vector>

#include "gpuacct/billing/invoice.h"

/// Every line of an invoice is one posting: its cost is debited to one account and credited to another. So the accounts
/// balance whichever lines are taken, and invoices, statements, balances and the journal are views of the same
/// postings.
///
///     receivable:PAYER      by cost code, else PI, institution or project
///     revenue:usage, revenue:discounts, revenue:not-billable, revenue:fees, revenue:refunds
///     credits:NAME          what has been drawn, less what a sponsor owes for it
namespace gpuacct {

/// Gives each line its accounts, unless it has them. A closed month keeps those that it was closed with.
void post(std::vector<InvoiceLine>& lines);

/// A line with an amount and no hours, for the project and the payer of `like`.
InvoiceLine amount_line(const InvoiceLine& like, LineKind kind, Interval month, Symbol item, const Money& cost);

}  // namespace gpuacct
