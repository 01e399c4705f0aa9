#pragma once

#include <string>

#include "month_sources.h"

namespace gpuacct {

/// Adds a whole month's one-off charges and credits to its lines of hours. They are worked out for all projects, so a
/// filter changes none of them.
void settle(Invoice& invoice, Months& months, const Config& config, const InvoiceQuestion& question);

/// True if a closed month has refunds or credits that the invoice of the open `month` may have to follow up, whatever
/// the tables say now.
bool may_change_what_was_settled(Books& books, Interval month);

/// Makes a correction incomplete if it would take back a charge only because its entry has been cleared away.
void report_charges_gone(const std::vector<OneOff>& billed, std::vector<OneOff> present, const std::string& month,
                         Notes& notes);

/// Names the one-off charges that were entered for the closed months before `month` after those were closed.
void warn_of_charges_too_late(Books& books, const Config& config, const std::string& month, Notes& notes);

}  // namespace gpuacct
