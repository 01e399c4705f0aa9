#pragma once

#include <string>

#include "gpuacct/base/symbol.h"

namespace gpuacct {

/// An input as it is typed: `PATH` or `CLUSTER=PATH`.
struct Operand {
  Symbol cluster;  ///< Empty if none is named.
  std::string path;
};

/// A file that exists is taken as a path even if its name has a `=`, and so is a word with a `/` before the `=`.
Operand parse_operand(const std::string& word);

}  // namespace gpuacct
