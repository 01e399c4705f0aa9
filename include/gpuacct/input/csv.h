#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace gpuacct {

struct CsvRow {
  std::size_t line = 0;
  std::vector<std::string> cells;  ///< Trimmed.
  bool begins_quoted = false;
};

/// The rows of a CSV text that have anything in them. Lines may end in LF, CRLF or CR.
std::vector<CsvRow> parse_csv(std::string_view text, char separator);

}  // namespace gpuacct
