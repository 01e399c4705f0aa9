#include "csv_table.h"

#include <algorithm>
#include <map>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/input/csv.h"

namespace gpuacct {
namespace {

std::string key_for(std::string_view heading, const std::vector<std::string>& keys) {
  static const std::map<std::string, std::string> other_names{
      {"host", "match"}, {"hosts", "match"}, {"hostname", "match"}, {"node", "match"}, {"nodes", "match"},
      {"price", "rate"}, {"start", "from"},  {"end", "until"},      {"notes", "note"}, {"comment", "note"}};
  std::string key = replace_all(replace_all(lower(heading), " ", "_"), "-", "_");
  const auto other = other_names.find(key);
  if (std::ranges::count(keys, key) > 0 || other == other_names.end()) return key;
  return std::ranges::count(keys, other->second) > 0 ? other->second : key;
}

std::vector<std::string> header_of(const CsvRow& row, const std::vector<std::string>& keys) {
  std::vector<std::string> header;
  header.reserve(row.cells.size());
  for (const std::string& cell : row.cells) header.push_back(key_for(cell, keys));
  return header;
}

void check_header(const std::vector<std::string>& header, const std::vector<std::string>& keys) {
  for (const std::string& key : header) {
    if (key.empty()) continue;
    if (std::ranges::count(keys, key) == 0) fail("unknown column {}; {}", quote(key), suggest(key, keys));
    if (std::ranges::count(header, key) > 1) fail("the column {} stands twice; remove one", quote(key));
  }
}

Tree read_row(const CsvRow& row, const std::vector<std::string>& header) {
  Tree entry{.kind = Tree::Kind::map, .line = row.line};
  for (std::size_t index = 0; index < row.cells.size(); ++index) {
    if (row.cells[index].empty()) continue;
    if (index >= header.size() || header[index].empty()) {
      throw Error(fmt::format("the cell {} has no heading; put quotes around a value that holds the separator",
                              quote(row.cells[index])),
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
  for (std::size_t number = 1; !text.empty() && number <= most_titles; ++number) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    for (const char separator : {',', ';', '\t'}) {
      const auto rows = std::ranges::count(line, '"') % 2 == 0 ? parse_csv(line, separator) : std::vector<CsvRow>();
      const auto header = rows.empty() ? std::vector<std::string>() : header_of(rows.front(), keys);
      const auto named = std::ranges::count_if(header, [](const std::string& key) { return !key.empty(); });
      if (named > 1 && std::ranges::count(header, keys.front()) > 0) return Header{header, separator, number, text};
    }
    text.remove_prefix(line.size());
    strip_prefix(text, "\r");
    strip_prefix(text, "\n");
  }
  return std::nullopt;
}

}  // namespace

bool has_csv_heading(std::string_view text, const std::string& key) { return find_header(text, {key}).has_value(); }

std::optional<Tree> read_csv_table(std::string_view text, const std::vector<std::string>& keys, Spelling& spelling) {
  const auto header = find_header(text, keys);
  if (!header) return std::nullopt;
  at_line(header->line, [&] { check_header(header->keys, keys); });
  if (header->separator == ';') spelling.saw_semicolons();
  Tree table{.kind = Tree::Kind::list};
  for (const CsvRow& row : parse_csv(std::string(header->line - 1, '\n').append(header->onwards), header->separator)) {
    if (header_of(row, keys) != header->keys && !row.cells.front().starts_with('#'))
      table.children.push_back(read_row(row, header->keys));
  }
  return table;
}

}  // namespace gpuacct
