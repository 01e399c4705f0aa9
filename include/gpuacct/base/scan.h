#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "gpuacct/base/hash.h"
#include "gpuacct/base/text.h"

/// Steps for the few loops that pass over every byte of an input.
namespace gpuacct {

constexpr std::size_t scan_block = 64;

/// A bit for each byte that is one of the `wanted`, of the `scan_block` readable bytes at `block`.
template <typename... Char>
std::uint64_t positions_of(const char* block, Char... wanted) {
  std::uint64_t bits = 0;
#ifdef __SSE2__
#pragma GCC unroll 4
  for (unsigned at = 0; at < scan_block; at += 16) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(block + at));
    bits |= static_cast<std::uint64_t>(_mm_movemask_epi8((_mm_cmpeq_epi8(bytes, _mm_set1_epi8(wanted)) | ...))) << at;
  }
#else
  for (unsigned at = 0; at < scan_block; ++at) bits |= static_cast<std::uint64_t>(((block[at] == wanted) || ...)) << at;
#endif
  return bits;
}

/// `starts_with` for a few bytes, without the call to memcmp.
inline bool starts_with_short(std::string_view text, std::string_view start) {
  if (text.size() < start.size()) return false;
  for (; start.size() > TextEnds::whole; start.remove_prefix(8), text.remove_prefix(8)) {
    if (TextEnds::word<std::uint64_t>(text, 0) != TextEnds::word<std::uint64_t>(start, 0)) return false;
  }
  return TextEnds({text.data(), start.size()}) == TextEnds(start);
}

/// The number at the start of `text` if it has ten digits, as epoch seconds do from 2001 to 2286; else 0. What
/// follows is not looked at.
inline std::int64_t leading_epoch(std::string_view text) {
  if (text.size() < 10 || text.front() == '0' || !is_digit(text[8]) || !is_digit(text[9])) return 0;
  if constexpr (std::endian::native != std::endian::little)
    return std::max(to_integer(text.substr(0, 10)).value_or(0), {});
  // The first eight at once: each byte must be 0 to 9, and then neighbours are joined in twos, fours and eights.
  constexpr std::uint64_t each = 0x0101010101010101;
  std::uint64_t digits = TextEnds::word<std::uint64_t>(text, 0) ^ '0' * each;
  if (((digits | (digits + 6 * each)) & 0xf0 * each) != 0) return 0;
  digits = (digits * 10 + (digits >> 8U)) & 0x00ff00ff00ff00ff;
  digits = (digits * 100 + (digits >> 16U)) & 0x0000ffff0000ffff;
  digits = (digits * 10000 + (digits >> 32U)) & 0xffffffff;
  return static_cast<std::int64_t>(digits) * 100 + std::int64_t{text[8] - '0'} * 10 + (text[9] - '0');
}

}  // namespace gpuacct
