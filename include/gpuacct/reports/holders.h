#pragma once

#include <string>
#include <vector>

#include "gpuacct/inventory/holders.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

/// The words that `holders_table` can group by.
const std::vector<std::string>& holder_groups();

/// A row for each Holder, or for each group of them.
Table holders_table(const std::vector<Holder>& holders, const std::string& currency,
                    const std::vector<std::string>& by = {});
/// The same columns, with the reason for waiting in the place of what does not apply.
Table waiting_table(const std::vector<Holder>& holders, const std::string& currency,
                    const std::vector<std::string>& by = {});

}  // namespace gpuacct
