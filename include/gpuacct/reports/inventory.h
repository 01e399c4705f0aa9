#pragma once

#include <string>
#include <vector>

#include "gpuacct/inventory/inventory.h"
#include "gpuacct/output/table.h"
#include "gpuacct/quotas/placing.h"

namespace gpuacct {

/// The words that `inventory_table` can group by.
const std::vector<std::string>& inventory_groups();

/// A row for each Stock, or for each group of them. `only_free` drops the rows known to have nothing free.
Table inventory_table(const std::vector<Stock>& stocks, const std::vector<std::string>& by = {},
                      bool only_free = false);

/// The same for the nodes where a job fits, with their free CPUs and memory and the column `mixed`.
Table placing_table(const Placing& placing, const std::vector<std::string>& by = {});

}  // namespace gpuacct
