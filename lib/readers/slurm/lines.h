#pragma once

#include <string_view>

#include "gpuacct/base/error.h"
#include "gpuacct/input/text_file.h"

namespace gpuacct::slurm {

/// Visits the lines of `text` that are not blank. An Error gets the line's number in the file.
template <typename Visit>
void each_line(const TextFile& file, std::string_view text, const Visit& visit) {
  std::string_view line;
  try {
    while (!text.empty()) {
      line = take_line(text);
      if (line.find_first_not_of(" \t") != std::string::npos) visit(line);
    }
  } catch (const Error& error) {
    throw error.at_line(file.line_of(line));
  }
}

}  // namespace gpuacct::slurm
