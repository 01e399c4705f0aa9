#pragma once

#include <string>
#include <string_view>

namespace gpuacct {

/// Writes a file that does not exist yet, and makes the folders above it. If anything has that name, even a broken
/// link, it is left alone and the answer is false.
[[nodiscard]] bool write_new_file(const std::string& path, std::string_view content);

}  // namespace gpuacct
