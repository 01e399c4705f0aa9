#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/base/interval.h"

namespace gpuacct {

struct Process {
  std::vector<std::string> command;      ///< Never given to a shell.
  std::vector<std::string> environment;  ///< `NAME=value`, on top of our own.
  std::string input;
  Seconds timeout = 2 * minute;
  /// If set, it is given the output as that comes, and the Outcome has none. If it throws, the program is stopped.
  std::function<void(std::string_view)> take_output;
};

struct Outcome {
  int status = 0;  ///< 128 and the signal's number if one ended it.
  std::string output;
  std::string errors;

  /// The end of what it wrote to standard error, on one line.
  [[nodiscard]] std::string complaint() const;
};

/// A program that cannot be started, or that outlasts its time limit and is killed, is an Error.
Outcome run_process(const Process& process);

bool is_on_path(std::string_view program);

}  // namespace gpuacct
