#include "gpuacct/input/csv.h"

#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

constexpr const char* never_closed = "a quoted cell is never closed; add the missing \"";

/// Takes a cell's text up to its closing quote.
std::string take_quoted(std::string_view& text, std::size_t& line) {
  std::string cell;
  while (true) {
    if (!contains(text, "\"")) throw Error(never_closed, line);
    cell += before(text, "\"");
    text = after(text, "\"");
    if (!strip_prefix(text, "\"")) break;
    cell += '"';
  }
  line += static_cast<std::size_t>(std::ranges::count(cell, '\n'));
  return cell;
}

}  // namespace

std::vector<CsvRow> parse_csv(std::string_view text, char separator) {
  const std::string ends{separator, '\r', '\n'};
  std::vector<CsvRow> rows;
  for (std::size_t line = 1; !text.empty(); ++line) {
    CsvRow row{line, {}};
    do {
      while (text.starts_with(' ')) text.remove_prefix(1);
      const std::size_t opened = line;
      const bool quoted = strip_prefix(text, "\"");
      std::string cell = quoted ? take_quoted(text, line) : "";
      const std::string_view bare = text.substr(0, text.find_first_of(ends));
      // The quote that seemed to close it opens a cell of a later row.
      if (line > opened && !trim(bare).empty()) throw Error(never_closed, opened);
      text.remove_prefix(bare.size());
      if (row.cells.empty()) row.begins_quoted = quoted;
      row.cells.emplace_back(trim(cell.append(bare)));
    } while (strip_prefix(text, {&separator, 1}));
    strip_prefix(text, "\r");
    strip_prefix(text, "\n");
    if (!std::ranges::all_of(row.cells, &std::string::empty)) rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace gpuacct
