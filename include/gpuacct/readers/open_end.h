#pragma once

#include <string_view>

#include "gpuacct/readers/reader.h"

namespace gpuacct {

/// Every tool ends its last line, and editors and shells sometimes remove that. So when `value` is the very end of the
/// file, and nothing shows that it is whole, each topic that the input gave is incomplete.
void report_open_end(const TextFile& file, std::string_view value, Intake& intake);

}  // namespace gpuacct
