#include <algorithm>

#include "cell_text.h"
#include "gpuacct/base/format.h"
#include "gpuacct/base/text.h"
#include "gpuacct/output/render.h"

namespace gpuacct {
namespace {

std::string yaml_value(const Cell& cell, const Column& column) {
  if (cell.as<std::string>() == nullptr) return cell_text(cell, column);
  const std::string& text = *cell.as<std::string>();
  const auto is_plain = [](char c) { return is_letter(c) || is_digit(c) || contains("-_.[],", {&c, 1}); };
  const bool begins_plainly = (is_letter(text.front()) || is_digit(text.front())) && lower(text) != "null";
  return begins_plainly && std::ranges::all_of(text, is_plain) ? text : json_string(text);
}

}  // namespace

std::string yaml_list(std::string_view key, const Table& table) {
  std::string text = fmt::format("{}:{}\n", key, table.rows.empty() ? " []" : "");
  for (const std::vector<Cell>& row : table.rows) {
    char mark = '-';
    for (std::size_t index = 0; index < row.size(); ++index) {
      if (row[index].is_null()) continue;
      const Column& column = table.columns[index];
      text += fmt::format("  {} {}: {}\n", mark, column.name, yaml_value(row[index], column));
      mark = ' ';
    }
  }
  return text;
}

}  // namespace gpuacct
