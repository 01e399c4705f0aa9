#pragma once

#include <string>
#include <vector>

#include "app/command.h"

namespace gpuacct::cmd {

struct Call {
  const Command* command = nullptr;  ///< Null if none was named.
  Arguments arguments;
  bool wants_help = false;
  bool wants_version = false;
};

/// A mistyped command, option or choice is an Error that names the nearest valid one.
Call parse_call(std::vector<std::string> words);

}  // namespace gpuacct::cmd
