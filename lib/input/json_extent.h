#pragma once

#include <cstddef>
#include <string_view>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"

namespace gpuacct {

/// The length of the JSON value with which `text` begins, or npos if the text ends before the value does.
/// It finds the end several times faster than a parser could, and checks nothing else.
/// TextFile::padding readable bytes must follow `text`.
std::size_t json_extent(std::string_view text);

inline void skip_json_space(std::string_view& text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
}

/// Takes any space, and then the mark if it is there.
inline bool take_json_mark(std::string_view& text, char mark) {
  skip_json_space(text);
  if (!text.starts_with(mark)) return false;
  text.remove_prefix(1);
  return true;
}

/// An error in a part of a text, with the line that it has in the whole: `lines` stand before the part.
Error after_lines(std::size_t lines, const Error& error);

/// For a text that ends on `line`, inside a value.
Error json_cut_off(std::size_t line);

}  // namespace gpuacct
