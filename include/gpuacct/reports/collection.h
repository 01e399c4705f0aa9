#pragma once

#include <optional>
#include <vector>

#include "gpuacct/ledger/collector.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

Table collected_table(const std::vector<Collected>& collected);

/// A row for each cluster and day of the period, up to now. Without a period, for the days since the cluster's first,
/// but at most those of this month and the last.
Table coverage_table(const std::vector<Coverage>& clusters, std::optional<Interval> period, const TimeZone& zone,
                     Instant now);

}  // namespace gpuacct
