#include "resaved.h"

#include <algorithm>
#include <functional>

#include "comma_cells.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/input/csv.h"
#include "gpuacct/input/terminal_noise.h"

namespace gpuacct::slurm {
namespace {

bool is_in_heading(char c) { return is_letter(c) || is_digit(c) || c == '_'; }

/// The delimiter, which is the text beside a well-known heading. Empty if that is only spaces, or if there is no such
/// heading.
std::string delimiter_of(std::string_view header) {
  const std::string headings = upper(header);
  for (const std::string_view name : {"JOBID", "JOBIDRAW", "HOSTNAMES", "GRES", "GRPTRES", "MAXTRES", "NODELIST"}) {
    for (std::size_t at = headings.find(name); at != std::string::npos; at = headings.find(name, at + 1)) {
      const std::string_view left = header.substr(0, at);
      const std::string_view right = header.substr(at + name.size());
      const std::string_view next(right.begin(), std::ranges::find_if(right, is_in_heading));
      const std::string_view last(std::find_if(left.rbegin(), left.rend(), is_in_heading).base(), left.end());
      if ((next.empty() && !right.empty()) || (last.empty() && !left.empty()) || next.starts_with('(')) continue;
      std::string mark(next.size() < right.size() ? next : last);
      std::erase_if(mark, [](char c) { return c == ' ' || c == '"'; });
      return mark;
    }
  }
  return {};
}

std::vector<std::string> cells_between(std::string_view line, std::string_view delimiter) {
  std::vector<std::string> cells{std::string(before(line, delimiter))};
  while (contains(line, delimiter)) {
    line = after(line, delimiter);
    cells.emplace_back(before(line, delimiter));
  }
  return cells;
}

/// True for a real header, as opposed to a sentence that contains one of the headings.
bool is_header_of_table(std::string_view line, std::string_view delimiter) {
  const auto usual = {"JOBID", "JOBIDRAW",  "ACCOUNT",    "USER",    "NAME",     "STATE",
                      "ST",    "START",     "PARTITION",  "NODES",   "NODELIST", "HOSTNAMES",
                      "GRES",  "ALLOCTRES", "TRES_ALLOC", "GRPTRES", "MAXTRES"};
  const auto is_usual = [&](const std::string& cell) {
    return std::ranges::count(usual, upper(trim(replace_all(cell, "\"", "")))) > 0;
  };
  return std::ranges::count_if(cells_between(line, delimiter), is_usual) > 1;
}

/// A command whose list of columns may have as many commas as a row.
bool runs_slurm(std::string_view line) {
  const auto programs = {" sacct -", " sacctmgr -", " sinfo -", " squeue -"};
  return std::ranges::any_of(programs, [&](const char* program) { return contains(line, program); });
}

/// The rows as they stand, with their padding, which shows whether Slurm cut a cell.
std::vector<CsvRow> unquoted_rows(std::string_view text, std::string_view delimiter) {
  std::vector<CsvRow> rows;
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    CsvRow row{number, cells_between(line, delimiter)};
    // A job's name may begin like a prompt.
    const bool is_whole_row = !rows.empty() && row.cells.size() >= rows.front().cells.size() && !runs_slurm(line);
    if (!trim(line).empty() && (is_whole_row || !is_prompt(line))) rows.push_back(std::move(row));
  }
  return rows;
}

/// `| a | b |`, with rules such as `|---|---|` or `+---+---+`.
std::string without_frame(std::string_view text) {
  std::string lines;
  while (!text.empty()) {
    std::string_view line = trim(take_line(text));
    if (line.find_first_not_of("|+-=: ") == std::string_view::npos) line = {};
    if (strip_prefix(line, "|") && !strip_suffix(line, "|")) fail("a row is cut off; save the table again, whole");
    const std::vector<std::string_view> cells = split(line, '|');
    for (const std::string_view& cell : cells) lines.append(trim(cell)) += &cell == &cells.back() ? '\n' : '|';
  }
  return lines;
}

/// True for a character that also occurs inside Slurm's own values.
bool is_in_values(std::string_view delimiter) { return delimiter.size() == 1 && contains(",:=/-.+[]()", delimiter); }

std::string row_with_bars(const CsvRow& row, const std::vector<std::string>& header, std::string_view delimiter,
                          bool is_quoted) {
  std::optional<std::vector<std::string>> cells = row.cells;
  if (std::ranges::all_of(row.cells, std::mem_fn(&std::string::empty))) return {};
  // With any other delimiter, extra cells are a part of the free text, as they are with bars.
  if (row.cells.size() != header.size() && (is_quoted || is_in_values(delimiter)))
    cells = delimiter == "," && !is_quoted ? rejoin_lists(header, row.cells) : std::nullopt;
  if (!cells) {
    const std::string marks = delimiter == "," ? "commas" : quote(delimiter);
    throw Error(row.cells.size() < header.size()
                    ? fmt::format("this row has {} of the {} fields, so the output is cut off; save it again, whole",
                                  row.cells.size(), header.size())
                    : fmt::format("this row has {} fields for {} headings, and without quotes nothing tells the {} "
                                  "within a field from those between fields; separate the fields with |",
                                  row.cells.size(), header.size(), marks),
                row.line);
  }
  // sacct prints a job's name unquoted, so two names that are a quote character would hide the jobs between them.
  const auto holds_rows = [&](const std::string& text) {
    return (contains(text, "\n") || (!text.empty() && is_digit(text.front()))) &&
           cells_between(text, delimiter).size() >= header.size();
  };
  if (std::ranges::any_of(*cells, holds_rows))
    throw Error(
        "a quote that opens here is not closed until a later row; separate the fields with |, and leave out JobName",
        row.line);
  for (std::string& text : *cells)
    std::ranges::replace_if(text, [](char c) { return c == '|' || c == '\n' || c == '\r' || c == '"'; }, ' ');
  return join(*cells, "|");
}

}  // namespace

std::optional<std::string> with_plain_bars(std::string_view text) {
  std::string_view start = text.substr(0, 8192);
  std::string_view header = take_line(start);
  if (header.starts_with("+--")) header = take_line(start);
  const std::string delimiter = delimiter_of(header);
  if (delimiter.empty() || contains(header, "=") || !is_header_of_table(header, delimiter)) return std::nullopt;
  if (delimiter == "|" && header.starts_with("| ") && trim(header).ends_with('|')) return without_frame(text);
  const bool is_plain = delimiter == "|" || delimiter == "\t" || delimiter == ";";
  // A spreadsheet puts quotes only around the cells that need them.
  const bool is_quoted =
      delimiter.size() == 1 && (contains(header, "\"") || (delimiter != "|" && contains(text, delimiter + "\"")));
  if (is_plain && !is_quoted) return std::nullopt;
  const std::vector<CsvRow> rows = is_quoted ? parse_csv(text, delimiter.front()) : unquoted_rows(text, delimiter);
  std::string lines;
  std::size_t line = 1;
  for (const CsvRow& row : rows) {
    for (; line < row.line; ++line) lines += '\n';
    lines += row_with_bars(row, rows.front().cells, delimiter, is_quoted);
  }
  return text.ends_with('\n') || text.ends_with('"') ? lines + '\n' : lines;
}

}  // namespace gpuacct::slurm
