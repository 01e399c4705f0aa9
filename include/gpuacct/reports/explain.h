#pragma once

#include <map>
#include <span>
#include <vector>

#include "gpuacct/billing/invoice.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

/// For each of `lines`, the intervals behind it, and then a row for whatever they leave over, such as its rounding.
/// So the printed hours of a line's rows add up to exactly its own.
/// A line's intervals are those of the first basis for its time that has any.
Table explain_table(const std::vector<InvoiceLine>& lines, std::span<const PricingBasis> bases,
                    const std::map<Symbol, Symbol>& renamed, Filter& filter);

}  // namespace gpuacct
