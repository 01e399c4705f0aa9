#pragma once

#include <string>

namespace gpuacct::cmd {

/// gpuacct(1), made from the table of commands.
std::string man_page();

}  // namespace gpuacct::cmd
