#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace gpuacct {

/// Unpacks gzip data, or several files of it that were joined.
std::string gunzip(std::string_view packed);

/// Refuses a size that a pipe or a gzip file may not put in memory. A plain file is mapped and has no limit.
void check_size_in_memory(std::size_t size);

/// What the bytes are and what to do with them, if they are packed in a way that is not read.
std::optional<std::string_view> describe_packing(std::string_view bytes);

}  // namespace gpuacct
