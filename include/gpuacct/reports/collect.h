#pragma once

#include <optional>
#include <vector>

#include "gpuacct/base/time.h"
#include "gpuacct/model/coverage.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

Table collected_table(const std::vector<Collected>& collected);

/// With `short_origins`, files are named without their folders, and a long list of them is cut.
Table batch_table(const std::vector<BatchSummary>& batches, bool short_origins = false);

/// A row for each cluster and day of the period, up to now. Without a period, for each run of days in one state since
/// the cluster's first, but at most in this month and the last.
Table coverage_table(const std::vector<Coverage>& clusters, std::optional<Interval> period, const TimeZone& zone,
                     Instant now);

}  // namespace gpuacct
