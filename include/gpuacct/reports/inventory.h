#pragma once

#include <string>
#include <vector>

#include "gpuacct/inventory/inventory.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

/// The words that `inventory_table` can group by.
const std::vector<std::string>& inventory_groups();

/// A row for each Stock, or for each group of them. `only_free` drops the rows known to have nothing free.
/// `shows_room` has a table show the free CPUs and memory.
Table inventory_table(const std::vector<Stock>& stocks, const std::vector<std::string>& by = {}, bool only_free = false,
                      bool shows_room = false);

}  // namespace gpuacct
