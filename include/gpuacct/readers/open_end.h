#pragma once

#include <string_view>

#include "gpuacct/readers/reader.h"

namespace gpuacct {

/// Every tool ends its last line, and editors and shells sometimes remove that. So when `value` is the very end of the
/// file, and no line shortly above it ends alike, this warns under each topic that the input gave.
void warn_of_open_end(const TextFile& file, std::string_view value, Intake& intake);

}  // namespace gpuacct
