#include <algorithm>

#include "cell_text.h"
#include "gpuacct/base/format.h"
#include "gpuacct/base/text.h"
#include "gpuacct/output/render.h"
#include "yaml_rows.h"

namespace gpuacct {
namespace {

std::string yaml_value(const Cell& cell, const Column& column) {
  if (cell.as<std::string>() == nullptr) return cell_text(cell, column);
  const std::string& text = *cell.as<std::string>();
  const auto is_plain = [](char c) { return is_letter(c) || is_digit(c) || contains("-_.[],", {&c, 1}); };
  const bool begins_plainly = (is_letter(text.front()) || is_digit(text.front())) && lower(text) != "null";
  return begins_plainly && std::ranges::all_of(text, is_plain) ? text : json_string(text);
}

/// Quotes the text, unless both YAML 1.1 and 1.2 would read it as a string without.
std::string yaml_text(std::string_view text) {
  const auto is_plain = [](char c) { return is_letter(c) || is_digit(c) || contains("-_./", {&c, 1}); };
  const auto reserved = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"};
  // Some parsers take e5 for a number.
  const bool is_word = is_letter(text.front()) && text.find_first_not_of("eE-0123456789") != std::string_view::npos;
  const bool is_safe = is_word && std::ranges::all_of(text, is_plain) && std::ranges::count(reserved, lower(text)) == 0;
  return is_safe ? std::string(text) : json_string(text);
}

}  // namespace

std::string yaml_row(const std::vector<Column>& columns, const std::vector<Cell>& row) {
  std::string text;
  for (std::size_t index = 0; index < row.size(); ++index) {
    const Cell& cell = row[index];
    const std::string value = cell.is_null() ? "null" : cell_text(cell, columns[index]);
    const bool is_text = cell.as<std::string>() != nullptr || cell.as<Instant>() != nullptr;
    text += fmt::format("{} {}: {}\n", index == 0 ? '-' : ' ', yaml_text(columns[index].name),
                        is_text ? yaml_text(value) : value);
  }
  return text;
}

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
