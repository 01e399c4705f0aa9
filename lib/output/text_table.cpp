#include "text_table.h"

#include <algorithm>

#include "cell_text.h"
#include "fit.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"

namespace gpuacct {
namespace {

/// With a `+` if some rows are unknown: the true total is at least this.
Cell total_of(const Table& table, std::size_t index, bool& partial) {
  std::optional<Fraction> total;
  for (const auto& row : table.rows) {
    if (const auto* const number = row[index].as<Fraction>()) {
      total = total.value_or(0) + *number;
    } else {
      partial = true;
    }
  }
  return total;
}

std::string show(const Cell& cell, const Column& column) {
  if (cell.is_null()) return std::string(column.unknown);
  if (const auto* const bytes = cell.as<Fraction>(); bytes != nullptr && column.kind == Column::Kind::bytes)
    return (*bytes / gibibyte).decimal(1) + " GiB";
  const std::string text = cell_text(cell, column, 2);
  return printable(text == "0" ? cell_text(cell, column) : text);
}

/// Pads numbers on the right so that their decimal points line up.
void align_points(std::vector<std::string>& lines, std::size_t first) {
  const auto tail = [](const std::string& line) {
    return line.size() - std::min(line.size(), line.find_first_of(".+"));
  };
  std::size_t longest = 0;
  for (std::size_t index = first; index < lines.size(); ++index) longest = std::max(longest, tail(lines[index]));
  for (std::size_t index = first; index < lines.size(); ++index) lines[index].append(longest - tail(lines[index]), ' ');
}

PrintedColumn make_strip(const Table& table, std::size_t index, const Style& style, bool totals) {
  const Column& column = table.columns[index];
  PrintedColumn strip{.column = &column, .first_row = style.headers ? 1U : 0U, .rows = table.rows.size()};
  if (style.headers) strip.lines.push_back(upper(column.name));
  for (const auto& row : table.rows) {
    strip.lines.push_back(show(row[index], column));
    strip.uniform = strip.uniform && row[index] == table.rows.front()[index];
  }
  if (totals) {
    bool partial = false;
    const Cell total = column.total ? total_of(table, index, partial) : Cell();
    strip.lines.push_back(column.total ? show(total, column) + (partial && !total.is_null() ? "+" : "") : "");
  }
  if (column.is_numeric()) align_points(strip.lines, style.headers ? 1 : 0);
  for (const std::string& line : strip.lines) strip.width = std::max(strip.width, display_width(line));
  return strip;
}

}  // namespace

std::string render_text_table(const Table& table, const Style& style, Notes& notes) {
  const auto is_shown = [&](const Column& column) {
    return style.format == Format::wide || column.shown != Column::Shown::wide;
  };
  const bool totals = style.headers && table.rows.size() > 1 &&
                      std::ranges::any_of(table.columns, [&](const Column& c) { return c.total && is_shown(c); });
  std::vector<PrintedColumn> strips;
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    if (!is_shown(table.columns[index])) continue;
    const auto is_null = [&](const std::vector<Cell>& row) { return row[index].is_null(); };
    const bool says_nothing = table.columns[index].shown != Column::Shown::always &&
                              table.columns[index].unknown == "-" && std::ranges::all_of(table.rows, is_null);
    if (style.format == Format::wide || !says_nothing) strips.push_back(make_strip(table, index, style, totals));
  }
  if (style.width > 0 && style.format == Format::table) fit(strips, style.width, notes);
  if (strips.empty()) return {};
  if (totals && strips.front().lines.back().empty()) {
    strips.front().lines.back() = "total";
    strips.front().width = std::max(strips.front().width, strips.front().lines.back().size());
  }

  std::string text;
  const std::size_t count = strips.front().lines.size();
  for (std::size_t number = 0; number < count; ++number) {
    std::string line;
    for (const PrintedColumn& strip : strips) {
      const std::string& cell = strip.lines[number];
      const std::string padding(strip.width - display_width(cell), ' ');
      line.append(strip.column->is_numeric() ? padding + cell : cell + padding).append(column_gap, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    const bool bold = style.colour && ((style.headers && number == 0) || (totals && number + 1 == count));
    text += bold ? "\x1b[1m" + line + "\x1b[0m\n" : line + "\n";
  }
  return text;
}

}  // namespace gpuacct
