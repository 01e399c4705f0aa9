#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "gpuacct/input/lines.h"

namespace gpuacct::slurm {

/// The first line of one of scontrol's records. It may have been indented on its way through a mail or a ticket.
inline bool begins_record(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  return line.starts_with("NodeName=") || line.starts_with("JobId=");
}

/// Like each_line, but also without the rows of empty cells that a spreadsheet leaves.
template <typename Visit>
void each_row(const TextFile& file, std::string_view text, const Visit& visit) {
  each_line(file, text, [&](std::string_view line) {
    if (is_digit(line.front()) || line.find_first_not_of("|;,\t ") != std::string_view::npos) visit(line);
  });
}

/// Whole lines in stretches of some megabytes, for a thread each. There is always at least one.
inline std::vector<std::string_view> parts_of(std::string_view text) {
  constexpr std::size_t part_size = std::size_t{8} << 20U;
  std::vector<std::string_view> parts;
  do {
    const std::size_t end = text.find('\n', part_size);
    parts.push_back(text.substr(0, end == std::string::npos ? end : end + 1));
    text.remove_prefix(parts.back().size());
  } while (!text.empty());
  return parts;
}

}  // namespace gpuacct::slurm
