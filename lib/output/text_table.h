#pragma once

#include <string>

#include "gpuacct/output/render.h"

namespace gpuacct {

/// Aligned columns with a line of totals, fitted to the terminal.
std::string render_text_table(const Table& table, const Style& style, Notes& notes);

}  // namespace gpuacct
