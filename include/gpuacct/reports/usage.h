#pragma once

#include <string>
#include <vector>

#include "gpuacct/output/table.h"
#include "gpuacct/utilisation/usage.h"

namespace gpuacct {

/// The words that `usage_table` can group by.
const std::vector<std::string>& usage_groups();
/// How to add up the totals for such a table. Without `by`: by cluster, project, product and profile.
UsageGrouping usage_grouping(const std::vector<std::string>& by);

Table usage_table(const std::vector<UsageTotal>& totals, const std::vector<std::string>& by = {});

}  // namespace gpuacct
