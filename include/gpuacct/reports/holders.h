#pragma once

#include <string>
#include <vector>

#include "gpuacct/inventory/holders.h"
#include "gpuacct/inventory/inventory.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

/// The words that `holders_table` can group by.
const std::vector<std::string>& holder_groups();

/// A row for each Holder, or for each group of them.
Table holders_table(const std::vector<Holder>& holders, const std::string& currency,
                    const std::vector<std::string>& by = {});
/// The same columns, with the reason for waiting in the place of what does not apply. Groups by product also
/// have what is free of it in the `supply`.
Table waiting_table(const std::vector<Holder>& holders, const std::vector<Stock>& supply, const std::string& currency,
                    const std::vector<std::string>& by = {});

}  // namespace gpuacct
