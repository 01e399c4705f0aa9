#include "resaved.h"

#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/input/csv.h"
#include "outputs.h"

namespace gpuacct::slurm {

std::optional<std::string> sacct_from_csv(std::string_view text) {
  const std::string_view header = before(text.substr(0, 4096), "\n");
  const std::size_t mark = header.find_first_of("|\t;,");
  const std::string headings = upper(header);
  if (mark == std::string::npos || !contains(headings, "JOBID") || !contains(headings, "ALLOCTRES")) return {};
  if (header[mark] != ',' && !contains(header, "\"")) return {};
  const std::vector<CsvRow> rows = parse_csv(text, header[mark]);
  std::string lines;
  std::size_t line = 1;
  for (const CsvRow& row : rows) {
    if (row.cells.size() != rows.front().cells.size()) {
      throw Error(fmt::format("this row has {} fields for {} headings, and without quotes nothing tells the commas "
                              "within a field from those between fields; use \"{}\"",
                              row.cells.size(), rows.front().cells.size(), sacct_command),
                  row.line);
    }
    for (; line < row.line; ++line) lines += '\n';
    std::vector<std::string> cells = row.cells;
    for (std::string& text_of_cell : cells)
      std::ranges::replace_if(text_of_cell, [](char c) { return c == '|' || c == '\n' || c == '\r' || c == '"'; }, ' ');
    lines += join(cells, "|");
  }
  return text.ends_with('\n') || text.ends_with('"') ? lines + '\n' : lines;
}

}  // namespace gpuacct::slurm
