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

std::string json_member(const Cell& cell, const Column& column) {
  const bool quoted = cell.as<std::string>() != nullptr || cell.as<Instant>() != nullptr;
  const std::string text = cell_text(cell, column);
  return fmt::format("\"{}\":{}", column.name, cell.is_null() ? "null" : quoted ? json_string(text) : text);
}

/// True for text that needs no quotes or escapes, as most does.
bool is_plain_in_csv(std::string_view text) {
  const auto is_plain = [](char c) {
    return is_letter(c) || is_digit(c) || c == '-' || c == '_' || c == '.' || c == ' ';
  };
  return text.front() != '-' && text.front() != ' ' && std::ranges::all_of(text, is_plain);
}

std::string csv_text(const std::string& given, char quote_mark) {
  const std::string mark(1, quote_mark);
  std::string text = printable(given);
  // A spreadsheet would run it as a formula, and one that reads another quote character would see it start at ".
  if (trim(text).find_first_of(quote_mark == '"' ? "=+-@" : "=+-@\"") == 0) text.insert(0, "'");
  const bool quoted = text.find_first_of(",;" + mark) != std::string::npos;
  return quoted ? mark + replace_all(text, mark, mark + mark) + mark : text;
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

/// Adds rows to a text, in any format but the aligned ones.
class RowWriter {
 public:
  std::string text;

  RowWriter(const std::vector<Column>& columns, const Style& style) : columns_(columns), style_(style) {
    if (!style.headers || (style.format != Format::csv && style.format != Format::markdown)) return;
    std::vector<Cell> headings;
    headings.reserve(columns.size());
    for (const Column& column : columns) headings.emplace_back(std::string(column.name));
    add(headings);
    const auto rule = [](const Cell&, const Column& column) { return column.is_numeric() ? "---:" : "---"; };
    if (style.format == Format::markdown) add_line(headings, "| ", " | ", " |\n", rule);
  }

  void add(const std::vector<Cell>& row) {
    switch (style_.format) {
      case Format::json: add_line(row, is_empty_ ? "[\n  {" : ",\n  {", ",", "}", json_member); break;
      case Format::jsonl: add_line(row, "{", ",", "}\n", json_member); break;
      case Format::csv: add_csv(row); break;
      case Format::markdown: add_line(row, "| ", " | ", " |\n", markdown_cell); break;
      default: text += yaml_row(columns_, row);
    }
    is_empty_ = false;
  }

  void finish() {
    if (style_.format == Format::json) text += is_empty_ ? "[]\n" : "\n]\n";
    if (style_.format == Format::yaml && is_empty_) text += "[]\n";
  }

 private:
  void add_csv(const std::vector<Cell>& row) {
    for (std::size_t index = 0; index < row.size(); ++index) {
      if (index > 0) text += ',';
      const auto* const given = row[index].as<std::string>();
      if (given != nullptr) {
        is_plain_in_csv(*given) ? text += * given : text += csv_text(*given, style_.csv_quote);
      } else if (!row[index].is_null()) {
        text += cell_text(row[index], columns_[index]);
      }
    }
    text += style_.csv_line_end;
  }

  template <typename Write>
  void add_line(const std::vector<Cell>& row, std::string_view opening, std::string_view separator,
                std::string_view ending, const Write& write) {
    text += opening;
    for (std::size_t index = 0; index < row.size(); ++index) {
      if (index > 0) text += separator;
      text += write(row[index], columns_[index]);
    }
    text += ending;
  }

  const std::vector<Column>& columns_;
  const Style& style_;
  bool is_empty_ = true;
};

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
  if (!can_be_streamed(style.format)) return render_text_table(table, style, notes);
  RowWriter writer(table.columns, style);
  for (const std::vector<Cell>& row : table.rows) writer.add(row);
  writer.finish();
  return std::move(writer.text);
}

void render(const Listing& listing, const Style& style, const std::function<void(std::string_view)>& write) {
  constexpr std::size_t piece = std::size_t{1} << 16U;
  RowWriter writer(listing.columns, style);
  listing.each_row([&](const std::vector<Cell>& row) {
    writer.add(row);
    if (writer.text.size() < piece) return;
    write(writer.text);
    writer.text.clear();
  });
  writer.finish();
  write(writer.text);
}

}  // namespace gpuacct
