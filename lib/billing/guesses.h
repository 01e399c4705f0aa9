#pragma once

#include "gpuacct/billing/charges.h"

namespace gpuacct {

/// Prices each of the history's guesses in the other ways that it may have been, and names those whose price would
/// then differ.
void report_guesses(const Cluster& cluster, Interval period, const Terms& terms, const Filter& filter, Notes& notes);

}  // namespace gpuacct
