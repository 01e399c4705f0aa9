#pragma once

#include <string>

#include "gpuacct/output/table.h"

namespace gpuacct {

/// A list of mappings, with the same values and types as the JSON.
std::string yaml_row(const std::vector<Column>& columns, const std::vector<Cell>& row);

}  // namespace gpuacct
