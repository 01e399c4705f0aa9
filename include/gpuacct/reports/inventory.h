#pragma once

#include <span>
#include <string>
#include <vector>

#include "gpuacct/output/table.h"
#include "gpuacct/products/filter.h"
#include "gpuacct/products/stock.h"

namespace gpuacct {

/// The cards of every node that the filter keeps, by cluster, node and product. `--project` keeps the nodes on which
/// the project holds GPUs. The result points into `clusters`.
std::vector<Stock> take_inventory(std::span<const Cluster> clusters, const HostTable& hosts, Instant now,
                                  Filter& filter, Notes& notes);

/// The words that `inventory_table` can group by.
const std::vector<std::string>& inventory_groups();

/// A row for each Stock, or for each group of them. `only_free` drops the rows known to have nothing free.
Table inventory_table(const std::vector<Stock>& stocks, const std::vector<std::string>& by = {},
                      bool only_free = false);

}  // namespace gpuacct
