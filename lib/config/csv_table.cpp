#include "csv_table.h"

#include <algorithm>
#include <functional>
#include <map>

#include "further_columns.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/input/csv.h"
#include "other_names.h"

namespace gpuacct {
namespace {

std::string key_for(std::string_view heading, const std::vector<std::string>& keys) {
  const std::string key = replace_all(replace_all(lower(heading), " ", "_"), "-", "_");
  return std::ranges::count(keys, key) > 0 ? key : key_meant(key, keys).value_or(key);
}

std::vector<std::string> header_of(const CsvRow& row, const std::vector<std::string>& keys) {
  std::vector<std::string> header;
  header.reserve(row.cells.size());
  for (const std::string& cell : row.cells) header.push_back(key_for(cell, keys));
  return header;
}

bool is_key(const std::string& heading, const std::vector<std::string>& keys) {
  return std::ranges::count(keys, heading) > 0;
}

/// The cells of each column that is not read, by the column's index.
using FurtherColumns = std::map<std::size_t, std::vector<std::string>>;

/// Returns the further columns, without their cells. One whose heading begins with `#` is left out.
FurtherColumns check_column_names(const std::vector<std::string>& header, const std::vector<std::string>& keys) {
  FurtherColumns further;
  for (std::size_t index = 0; index < header.size(); ++index) {
    const std::string& key = header[index];
    if (key.empty()) continue;
    if (!is_key(key, keys)) {
      check_further_column(key, header, keys);
      if (!key.starts_with('#')) further.try_emplace(index);
    } else if (std::ranges::count(header, key) > 1) {
      fail("the column {} appears twice; remove one", quote(key));
    }
  }
  return further;
}

void report_further_columns(const FurtherColumns& further, const std::vector<std::string>& header,
                            const std::vector<std::string>& keys, const std::string& file, Notes& notes) {
  std::vector<std::string> harmless;
  std::vector<std::string> priced;
  for (const auto& [index, cells] : further)
    (may_change_price(header[index], cells, keys) ? priced : harmless).push_back(quote(header[index]));
  if (!harmless.empty())
    notes.note({"further-columns", file}, "{}: these columns are not read: {}", file, join(harmless, ", "));
  if (priced.empty()) return;
  notes.incomplete({"price-column-not-read", file},
                   "{}: these columns are not read, and may change what is owed: {}; work them into the table's own "
                   "columns, or put a # before each heading to have it ignored",
                   file, join(priced, ", "));
}

/// `1,803` without quotes is two cells, and the second would be lost in a further column.
void refuse_spilt_number(const CsvRow& row, const std::vector<std::string>& header, std::size_t index) {
  const auto numbers = {"rate", "amount", "discount", "share", "cpus"};
  if (index == 0 || std::ranges::count(numbers, header[index - 1]) == 0) return;
  std::string_view whole = row.cells[index - 1];
  std::string_view rest = row.cells[index];
  take_currency(whole);
  take_currency(rest);
  if (!all_digits(whole) || rest.empty() || rest.find_first_not_of("0123456789.") != std::string_view::npos) return;
  throw Error(
      fmt::format(
          "{0}: {1} and the {2} beside it may be {1},{2} cut at its comma; put that in quotes, or else write {1}.0",
          header[index - 1], whole, rest),
      row.line);
}

/// What a spreadsheet shows for a formula that failed, or in a column that is too narrow.
bool is_sheet_error(std::string_view cell) {
  const auto errors = {"#REF!", "#N/A", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!"};
  return std::ranges::count(errors, cell) > 0 || (cell.size() > 2 && cell.find_first_not_of('#') == std::string::npos);
}

/// `#1 tier,A100,2` could be an entry as well as one that is switched off.
bool is_comment(const CsvRow& row) {
  const std::string& first = row.cells.front();
  if (!first.starts_with('#')) return false;
  const bool alone = std::all_of(row.cells.begin() + 1, row.cells.end(), std::mem_fn(&std::string::empty));
  if (alone || first.starts_with("# ") || first.starts_with("## ")) return true;
  if (row.begins_quoted || is_sheet_error(first)) return false;
  throw Error(
      fmt::format("{} could begin a comment or an entry; put a space after the # for a comment, or the cell in quotes",
                  quote(first)),
      row.line);
}

Tree read_row(const CsvRow& row, const std::vector<std::string>& header, const std::vector<std::string>& keys,
              char separator) {
  Tree entry{.kind = Tree::Kind::map, .line = row.line};
  for (std::size_t index = 0; index < row.cells.size(); ++index) {
    if (row.cells[index].empty()) continue;
    if (index >= header.size() || header[index].empty()) {
      throw Error(fmt::format("the cell {} has no heading; put quotes around a value that holds the separator",
                              quote(row.cells[index])),
                  row.line);
    }
    if (!is_key(header[index], keys)) {
      if (separator == ',') refuse_spilt_number(row, header, index);
      continue;
    }
    if (is_sheet_error(row.cells[index]) && header[index] != "note") {
      throw Error(fmt::format("{}: {} is a spreadsheet's error, not a value; mend the cell and save the file again",
                              header[index], quote(row.cells[index])),
                  row.line);
    }
    entry.children.push_back(
        {.kind = Tree::Kind::scalar, .line = row.line, .key = header[index], .text = row.cells[index]});
  }
  return entry;
}

struct Header {
  std::vector<std::string> keys;
  char separator;
  std::size_t line;
  std::string_view onwards;  ///< The text from the header on.
};

/// The header is looked for line by line, so that a stray quote in a title does no harm.
std::optional<Header> find_header(std::string_view text, const std::vector<std::string>& keys) {
  constexpr std::size_t most_titles = 30;
  std::optional<Header> doubtful;
  for (std::size_t number = 1; !text.empty() && number <= most_titles; ++number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    for (const char separator : {',', ';', '\t'}) {
      const auto rows = std::ranges::count(line, '"') % 2 == 0 ? parse_csv(line, separator) : std::vector<CsvRow>();
      const auto header = rows.empty() ? std::vector<std::string>() : header_of(rows.front(), keys);
      const auto named = std::ranges::count_if(header, [](const std::string& key) { return !key.empty(); });
      if (named < 2 || std::ranges::count(header, keys.front()) == 0) continue;
      // `Project,all of 2025` may be a title above the header.
      const bool is_sure = std::ranges::count_if(header, [&](const std::string& key) { return is_key(key, keys); }) > 1;
      if (is_sure) return Header{header, separator, number, text};
      if (!doubtful) doubtful = Header{header, separator, number, text};
    }
    text.remove_prefix(line.size());
    strip_prefix(text, "\r");
    strip_prefix(text, "\n");
  }
  return doubtful;
}

}  // namespace

bool has_csv_header(std::string_view text, const std::vector<std::string>& keys) {
  const auto header = find_header(text, keys);
  const auto is_known = [&](const std::string& key) { return key.empty() || std::ranges::count(keys, key) > 0; };
  return header && std::ranges::all_of(header->keys, is_known);
}

std::optional<Tree> read_csv_table(std::string_view text, const std::vector<std::string>& keys, Sheet& sheet,
                                   Notes& notes) {
  const auto header = find_header(text, keys);
  if (!header) return std::nullopt;
  FurtherColumns further = at_line(header->line, [&] { return check_column_names(header->keys, keys); });
  if (header->separator == ';') sheet.spelling.saw_semicolons();
  Tree table{.kind = Tree::Kind::list};
  for (const CsvRow& row : parse_csv(std::string(header->line - 1, '\n').append(header->onwards), header->separator)) {
    if (header_of(row, keys) == header->keys || is_comment(row)) continue;
    Tree entry = read_row(row, header->keys, keys, header->separator);
    if (entry.children.empty()) continue;
    table.children.push_back(std::move(entry));
    for (auto& [index, cells] : further) {
      if (index < row.cells.size()) cells.push_back(row.cells[index]);
    }
  }
  report_further_columns(further, header->keys, keys, sheet.file, notes);
  return table;
}

}  // namespace gpuacct
