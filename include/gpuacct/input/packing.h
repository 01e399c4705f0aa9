#pragma once

#include <optional>
#include <string_view>

namespace gpuacct {

/// What the bytes are and what to do with them, if they are packed in a way that is not read.
std::optional<std::string_view> describe_packing(std::string_view bytes);

}  // namespace gpuacct
