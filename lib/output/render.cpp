#include "gpuacct/output/render.h"

#include <algorithm>

#include "cell_text.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"
#include "text_table.h"
#include "yaml_rows.h"

namespace gpuacct {
namespace {

/// A line with `write(cell, column)` for each column.
template <typename Write>
std::string line_of(const Table& table, const std::vector<Cell>& row, std::string_view separator, const Write& write) {
  std::string line;
  for (std::size_t index = 0; index < row.size(); ++index) {
    if (index > 0) line += separator;
    line += write(row[index], table.columns[index]);
  }
  return line;
}

std::vector<Cell> headings(const Table& table) {
  std::vector<Cell> row;
  row.reserve(table.columns.size());
  for (const Column& column : table.columns) row.emplace_back(std::string(column.name));
  return row;
}

std::string json_member(const Cell& cell, const Column& column) {
  const bool quoted = cell.as<std::string>() != nullptr || cell.as<Instant>() != nullptr;
  const std::string text = cell_text(cell, column);
  return fmt::format("\"{}\":{}", column.name, cell.is_null() ? "null" : quoted ? json_string(text) : text);
}

std::string render_json(const Table& table, bool as_array) {
  std::vector<std::string> objects;
  objects.reserve(table.rows.size());
  for (const auto& row : table.rows) objects.push_back("{" + line_of(table, row, ",", json_member) + "}");
  if (objects.empty()) return as_array ? "[]\n" : "";
  return as_array ? "[\n  " + join(objects, ",\n  ") + "\n]\n" : join(objects, "\n") + "\n";
}

std::string render_csv(const Table& table, const Style& style) {
  const std::string mark(1, style.csv_quote);
  const auto write = [&](const Cell& cell, const Column& column) {
    if (cell.as<std::string>() == nullptr) return cell_text(cell, column);
    std::string text = printable(cell_text(cell, column));
    // A spreadsheet would run it as a formula, and one that reads another quote character would see it start at ".
    if (trim(text).find_first_of(style.csv_quote == '"' ? "=+-@" : "=+-@\"") == 0) text.insert(0, "'");
    const bool quoted = text.find_first_of(",;" + mark) != std::string::npos;
    return quoted ? mark + replace_all(text, mark, mark + mark) + mark : text;
  };
  std::string text = style.headers ? line_of(table, headings(table), ",", write).append(style.csv_line_end) : "";
  for (const auto& row : table.rows) text += line_of(table, row, ",", write).append(style.csv_line_end);
  return text;
}

std::string markdown_cell(const Cell& cell, const Column& column) {
  const std::string plain = printable(cell_text(cell, column));
  std::string text;
  for (std::size_t at = 0; at < plain.size(); ++at) {
    const auto in_word = [&](std::size_t i) { return i < plain.size() && (is_letter(plain[i]) || is_digit(plain[i])); };
    const char c = plain[at];
    if (contains("\\`*[]|~", {&c, 1}) || (c == '_' && !(in_word(at - 1) && in_word(at + 1)))) text += '\\';
    text += c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : std::string(1, c);
  }
  return text;
}

std::string render_markdown(const Table& table, const Style& style) {
  const auto line = [&](const std::vector<Cell>& row, const auto& write) {
    return "| " + line_of(table, row, " | ", write) + " |\n";
  };
  const auto rule = [](const Cell&, const Column& column) { return column.is_numeric() ? "---:" : "---"; };
  std::string text = style.headers ? line(headings(table), markdown_cell) + line(headings(table), rule) : "";
  for (const auto& row : table.rows) text += line(row, markdown_cell);
  return text;
}

}  // namespace

const std::vector<std::string>& format_names() {
  static const std::vector<std::string> names{"table", "wide", "json", "jsonl", "csv", "markdown", "yaml"};
  return names;
}

Format parse_format(std::string_view name) {
  const auto found = std::ranges::find(format_names(), name);
  if (found == format_names().end()) fail("unknown format {}; {}", quote(name), suggest(name, format_names()));
  return static_cast<Format>(found - format_names().begin());
}

std::string render(const Table& table, const Style& style) {
  Notes unused;
  return render(table, style, unused);
}

std::string render(const Table& table, const Style& style, Notes& notes) {
  switch (style.format) {
    case Format::json: return render_json(table, true);
    case Format::jsonl: return render_json(table, false);
    case Format::csv: return render_csv(table, style);
    case Format::markdown: return render_markdown(table, style);
    case Format::yaml: return render_yaml(table);
    default: return render_text_table(table, style, notes);
  }
}

}  // namespace gpuacct
