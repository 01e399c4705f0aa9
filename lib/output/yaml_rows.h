#pragma once

#include <string>

#include "gpuacct/output/table.h"

namespace gpuacct {

/// A list of mappings, with the same values and types as the JSON.
std::string render_yaml(const Table& table);

}  // namespace gpuacct
