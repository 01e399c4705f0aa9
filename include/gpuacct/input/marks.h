#pragma once

#include <cstddef>
#include <string>
#include <string_view>

/// Marks are bytes that show nothing: a terminal's codes, and the byte-order mark that a file brings to the start of a
/// line when it is joined to another.
namespace gpuacct {

constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
constexpr std::size_t longest_terminal_code = 300;

bool has_terminal_codes(std::string_view text);
bool has_marks(std::string_view text);
/// It has the same lines.
std::string strip_marks(std::string_view text);

}  // namespace gpuacct
