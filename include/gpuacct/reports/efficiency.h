#pragma once

#include <string>
#include <vector>

#include "gpuacct/output/table.h"
#include "gpuacct/utilisation/idle.h"

namespace gpuacct {

/// The words that `efficiency_table` can group by.
const std::vector<std::string>& efficiency_groups();

/// A row for each workload, or for each group of them.
Table efficiency_table(const std::vector<WorkloadUse>& workloads, const std::string& currency,
                       const std::vector<std::string>& by = {});

Table idle_table(const std::vector<Idle>& idle, const std::string& currency);

}  // namespace gpuacct
