#pragma once

#include "gpuacct/billing/charges.h"

namespace gpuacct {

/// Where the history had to guess a VM's hours or host, prices the alternatives too, and reports the VMs whose price
/// would differ.
void report_guesses(const Cluster& cluster, Interval period, const Terms& terms, const Filter& filter, Notes& notes);

}  // namespace gpuacct
