#pragma once

#include <cstddef>
#include <string_view>

#include "gpuacct/base/error.h"

namespace gpuacct {

/// The length of the JSON value with which `text` begins, or npos if the text ends before the value does.
/// It finds the end several times faster than a parser could, and checks nothing else.
/// TextFile::padding readable bytes must follow `text`.
std::size_t json_extent(std::string_view text);

/// For a text that ends on `line`, inside a value.
Error json_cut_off(std::size_t line);

}  // namespace gpuacct
