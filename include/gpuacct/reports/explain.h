#pragma once

#include <vector>

#include "gpuacct/billing/trace.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

/// The hours have a total only if they are of `one_line`.
Table explain_table(const std::vector<TracedHours>& rows, bool one_line);

/// The same columns, for the rows that `trace` visits. Unless `threads` is 1, the listing visits them on another
/// thread.
Listing explain_listing(std::function<void(const TraceVisit&)> trace, unsigned threads);

}  // namespace gpuacct
