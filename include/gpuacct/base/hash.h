#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

/// Hashes for tables in memory. They may differ between builds, so none is ever stored or shown.
namespace gpuacct {

/// Folds numbers into one hash.
template <typename... Numbers>
constexpr std::size_t hash_of(Numbers... numbers) {
  std::uint64_t hash = 0;
  ((hash = (hash ^ static_cast<std::uint64_t>(numbers)) * 0x9e3779b97f4a7c15ULL, hash ^= hash >> 32U), ...);
  return hash;
}

/// The size of a text with its first and last bytes. Up to `whole` bytes, that tells it from every other text.
struct TextEnds {
  static constexpr std::size_t whole = 16;

  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::size_t size = 0;

  TextEnds() = default;
  explicit TextEnds(std::string_view text) : size(text.size()) {
    if (size >= 8) {
      first = word<std::uint64_t>(text, 0);
      last = word<std::uint64_t>(text, size - 8);
    } else if (size >= 4) {
      first = word<std::uint32_t>(text, 0);
      last = word<std::uint32_t>(text, size - 4);
    } else if (size > 0) {
      first = word<std::uint8_t>(text, 0) << 8U | word<std::uint8_t>(text, size / 2);
      last = word<std::uint8_t>(text, size - 1);
    }
  }

  template <typename Word>
  static std::uint64_t word(std::string_view text, std::size_t at) {
    Word bytes = 0;
    std::memcpy(&bytes, text.data() + at, sizeof bytes);
    return bytes;
  }

  friend bool operator==(const TextEnds&, const TextEnds&) = default;
};

/// Inline, because on short names the call to std::hash costs more than the hashing.
struct TextHash {
  std::size_t operator()(std::string_view text) const {
    const TextEnds ends(text);
    std::size_t hash = hash_of(ends.size, ends.first, ends.last);
    for (std::size_t at = 8; at + 8 < text.size(); at += 8)
      hash = hash_of(hash ^ TextEnds::word<std::uint64_t>(text, at));
    return hash;
  }
};

}  // namespace gpuacct
