#pragma once

#include <algorithm>
#include <string_view>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/input/terminal_noise.h"
#include "gpuacct/input/text_file.h"

namespace gpuacct {

/// Visits the lines of `text` that are neither blank nor noise. An Error gets the line's number in the file.
template <typename Visit>
void each_line(const TextFile& file, std::string_view text, const Visit& visit) {
  std::string_view line;
  try {
    while (!text.empty()) {
      if (!is_digit(text.front()) && text.front() != ' ' && take_noise(file, text)) continue;
      line = take_line(text);
      if (!std::ranges::all_of(line, is_space)) visit(line);
    }
  } catch (const Error& error) {
    throw error.line() != 0 ? error : error.at_line(file.line_of(line));
  }
}

}  // namespace gpuacct
