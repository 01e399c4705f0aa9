#pragma once

#include <string_view>

#include "gpuacct/base/text.h"

namespace gpuacct {

/// `W1225 04:08:39.123456 ...`, as Kubernetes clients log each attempt, whether or not the command then succeeds.
inline bool is_log_line(std::string_view line) {
  return line.size() > 9 && contains("IWE", line.substr(0, 1)) && all_digits(line.substr(1, 4)) && line[5] == ' ' &&
         line[8] == ':';
}

}  // namespace gpuacct
