#pragma once

#include <string>
#include <vector>

namespace gpuacct::cmd {

/// Runs a command line, given without the program's own name, and returns the exit status.
int run_program(std::vector<std::string> words);

}  // namespace gpuacct::cmd
