#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/base/notes.h"
#include "gpuacct/input/tree.h"
#include "record.h"

/// From the bytes of a file that a person made to its entries. Spaces and quotes that only look like plain ones are
/// made plain, and characters that show nothing are dropped.
namespace gpuacct {

/// As UTF-8. A line that is not is taken for Windows-1252.
std::string decode_table(std::string_view bytes);

/// YAML or JSON. Several documents are one, as when files are joined.
Tree parse_settings(std::string_view text);

/// The table `key` from YAML, JSON or CSV.
Tree parse_table(std::string_view text, const std::string& key, const std::vector<std::string>& keys, Sheet& sheet,
                 Notes& notes);

/// Goes over a table before its entries are read: learns how it spells numbers and dates, and counts its hosts.
void survey(const Tree& table, Spelling& spelling);

}  // namespace gpuacct
