#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/base/notes.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

enum class Format : std::uint8_t { table, wide, json, jsonl, csv, markdown, yaml };

/// In the order of Format.
const std::vector<std::string>& format_names();
Format parse_format(std::string_view name);

struct Style {
  Format format = Format::table;
  bool headers = true;    ///< Without headers a table has no totals either.
  std::size_t width = 0;  ///< Of the terminal; 0 for no limit.
  bool colour = false;
  char csv_quote = '"';
  std::string_view csv_line_end = "\n";
};

std::string render(const Table& table, const Style& style);
/// With a note on what a table gave up to fit the terminal.
std::string render(const Table& table, const Style& style, Notes& notes);

/// False for the formats that align their columns, and so have to see all rows first.
inline bool can_be_streamed(Format format) { return format > Format::wide; }
/// For the others. The text goes to `write` in pieces, as the rows come.
void render(const Listing& listing, const Style& style, const std::function<void(std::string_view)>& write);

/// The rows as the entries of a configuration's `key`, each without its unknown cells.
std::string yaml_list(std::string_view key, const Table& table);

/// `text` as a JSON string that is also safe to show on a terminal.
std::string json_string(std::string_view text);

}  // namespace gpuacct
