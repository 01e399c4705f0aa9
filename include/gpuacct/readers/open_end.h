#pragma once

#include <string_view>

#include "gpuacct/readers/reader.h"

namespace gpuacct {

/// Marks each topic of the input as incomplete if `value` is at the very end of the file and nothing shows that it is
/// whole. Every tool ends its last line, so the file may be cut off; but editors and shells sometimes remove the line
/// end.
void report_open_end(const TextFile& file, std::string_view value, Intake& intake);

}  // namespace gpuacct
