#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/input/tree.h"
#include "spelling.h"

namespace gpuacct {

/// A table from a spreadsheet, as a list of mappings; nothing if no row is a header with the first of `keys`.
/// Cells may be parted by commas, semicolons or tabs, titles may stand above the header, and headings may come in
/// any case and order.
std::optional<Tree> read_csv_table(std::string_view text, const std::vector<std::string>& keys, Spelling& spelling);

/// True if one of the first lines is a header with the first of `keys`, and with nothing but `keys`.
bool has_csv_header(std::string_view text, const std::vector<std::string>& keys);

}  // namespace gpuacct
