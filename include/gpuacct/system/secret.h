#pragma once

#include <string>

/// A secret of one line, without the white space around it. One that is missing, empty or in quotes is an Error.
namespace gpuacct {

std::string secret_in_file(const std::string& path);
std::string secret_in_environment(const std::string& name);

}  // namespace gpuacct
