#pragma once

#include <span>
#include <vector>

#include "gpuacct/billing/invoice.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

/// For each of `lines`, the intervals behind it, and then a row for whatever they leave over, such as its rounding.
/// So the printed hours of a line's rows add up to exactly its own.
Table explain_table(const std::vector<InvoiceLine>& lines, std::span<const Cluster> clusters, const Terms& terms,
                    Filter& filter);

}  // namespace gpuacct
