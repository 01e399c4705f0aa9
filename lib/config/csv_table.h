#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/base/notes.h"
#include "gpuacct/input/tree.h"
#include "record.h"

namespace gpuacct {

/// A table from a spreadsheet, as a list of mappings; nothing if no row is a header with the first of `keys`.
/// Cells may be parted by commas, semicolons or tabs, titles may stand above the header, and headings may come in
/// any case and order. A note names the further columns, which are passed over.
std::optional<Tree> read_csv_table(std::string_view text, const std::vector<std::string>& keys, Sheet& sheet,
                                   Notes& notes);

/// True if one of the first lines is a header with the first of `keys`, and with nothing but `keys`.
bool has_csv_header(std::string_view text, const std::vector<std::string>& keys);

}  // namespace gpuacct
