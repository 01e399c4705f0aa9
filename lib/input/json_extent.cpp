#include "json_extent.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "gpuacct/base/scan.h"

namespace gpuacct {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// Follows strings from block to block.
class Strings {
 public:
  /// A bit for each byte of the next block that is inside a string.
  std::uint64_t next(const char* block) {
    std::uint64_t escaped = escape_pending_ ? 1 : 0;
    escape_pending_ = false;
    for (std::uint64_t slashes = positions_of(block, '\\'); slashes != 0; slashes &= slashes - 1) {
      const std::uint64_t slash = slashes & (~slashes + 1);
      if ((slash & escaped) != 0) continue;
      escaped |= slash << 1U;
      escape_pending_ = slash << 1U == 0;
    }
    std::uint64_t inside = positions_of(block, '"') & ~escaped;
#pragma GCC unroll 6

    for (unsigned shift = 1; shift < scan_block; shift *= 2) inside ^= inside << shift;
    if (open_) inside = ~inside;
    open_ = inside >> 63U != 0;
    return inside;
  }

  /// For a block without a backslash. False if it has to go through `next` after all.
  bool pass_over(const char* block) {
    if (!escape_pending_) open_ = open_ != (__builtin_parityll(positions_of(block, '"')) != 0);
    return !escape_pending_;
  }

 private:
  bool escape_pending_ = false;
  bool open_ = false;
};

std::size_t nested_extent(std::string_view text, char open, char close) {
  Strings strings;
  std::size_t depth = 0;
  for (std::size_t start = 0; start < text.size(); start += scan_block) {
    const char* const block = text.data() + start;
    __builtin_prefetch(block + 4096);  // The processor does not look ahead beyond a page.
    if (positions_of(block, open, close, '\\') == 0 && strings.pass_over(block)) continue;
    for (std::uint64_t marks = positions_of(block, open, close) & ~strings.next(block); marks != 0;
         marks &= marks - 1) {
      const std::size_t at = start + static_cast<std::size_t>(std::countr_zero(marks));
      if (at >= text.size()) return npos;
      depth = text[at] == open ? depth + 1 : depth - 1;
      if (depth == 0) return at + 1;
    }
  }
  return npos;
}

std::size_t string_extent(std::string_view text) {
  for (std::size_t at = 1; at < text.size(); at += text[at] == '\\' ? 2U : 1U) {
    if (text[at] == '"') return at + 1;
  }
  return npos;
}

}  // namespace

std::size_t json_extent(std::string_view text) {
  if (text.empty()) return npos;
  if (text.front() == '{') return nested_extent(text, '{', '}');
  if (text.front() == '[') return nested_extent(text, '[', ']');
  if (text.front() == '"') return string_extent(text);
  return std::min(text.size(), text.find_first_of(",]} \t\r\n"));
}

Error after_lines(std::size_t lines, const Error& error) {
  return Error(error.what(), lines + std::max<std::size_t>(error.line(), 1));
}

Error json_cut_off(std::size_t line) {
  return Error("the JSON is cut off: it ends inside a value; save the command's output again, whole", line);
}

}  // namespace gpuacct
