#pragma once

#include <string>
#include <vector>

#include "gpuacct/inventory/hosts.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

Table hosts_table(const std::vector<HostEntry>& entries);
Table matches_table(const std::vector<HostMatch>& matches);

/// Only the columns that a hostname table may have, so that any format of it can be read back.
Table learned_table(const std::vector<HostEntry>& entries);
std::string learned_yaml(const std::vector<HostEntry>& entries);

}  // namespace gpuacct
