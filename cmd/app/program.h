#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuacct::cmd {

/// Runs a command line, given without the program's own name, and returns the exit status.
/// `path` is what the program was started as.
int run_program(std::vector<std::string> words, std::string_view path = {});

}  // namespace gpuacct::cmd
