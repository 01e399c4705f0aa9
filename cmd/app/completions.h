#pragma once

#include <string>

/// Scripts for the shells, made from the table of commands. They run no program while completing.
namespace gpuacct::cmd {

std::string bash_completion();
std::string zsh_completion();

}  // namespace gpuacct::cmd
