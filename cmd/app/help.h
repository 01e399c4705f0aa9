#pragma once

#include <string>

#include "app/command.h"

namespace gpuacct::cmd {

std::string general_help();
std::string help_for(const Command& command);

}  // namespace gpuacct::cmd
