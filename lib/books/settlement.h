#pragma once

#include <string>

#include "month_sources.h"

namespace gpuacct {

/// Adds a whole month's one-off charges and credits to its lines of hours. They are worked out for all projects, so a
/// filter changes none of them.
void settle(Invoice& invoice, Months& months, const Config& config, const InvoiceQuestion& question);

/// Names the one-off charges that were entered for the closed months before `month` after those were closed.
void warn_of_charges_too_late(Books& books, const Config& config, const std::string& month, Notes& notes);

}  // namespace gpuacct
