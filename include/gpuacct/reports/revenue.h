#pragma once

#include <string>
#include <vector>

#include "gpuacct/output/table.h"
#include "gpuacct/revenue/revenue.h"

namespace gpuacct {

/// The words that `revenue_table` can group by.
const std::vector<std::string>& revenue_groups();

/// A row for each cluster and product, or for each value of `by`.
Table revenue_table(const std::vector<Revenue>& revenue, const std::string& currency,
                    const std::vector<std::string>& by = {});

}  // namespace gpuacct
