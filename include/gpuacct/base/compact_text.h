#pragma once

#include <array>
#include <compare>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "gpuacct/base/symbol.h"

namespace gpuacct {

/// A name that few records repeat and that is mostly short, as a job's id is. It takes half the room of a string and
/// is copied as plain bytes: a short one stands in place, and a long one becomes a Symbol.
class CompactText {
 public:
  CompactText() = default;
  template <std::convertible_to<std::string_view> Text>
  CompactText(const Text& source) {
    const std::string_view text(source);
    if (text.size() <= bytes_.size()) {
      size_ = static_cast<std::uint8_t>(text.copy(bytes_.data(), bytes_.size()));
      return;
    }
    const Symbol symbol(text);
    std::memcpy(bytes_.data(), &symbol, sizeof symbol);
    size_ = in_symbol;
  }

  /// Valid while this object is.
  [[nodiscard]] std::string_view view() const {
    if (size_ != in_symbol) return {bytes_.data(), size_};
    Symbol symbol;
    std::memcpy(static_cast<void*>(&symbol), bytes_.data(), sizeof symbol);
    return symbol.str();
  }
  [[nodiscard]] std::string str() const { return std::string(view()); }
  [[nodiscard]] std::size_t hash() const { return TextHash()({bytes_.data(), bytes_.size()}); }

  friend bool operator==(const CompactText&, const CompactText&) = default;
  friend std::strong_ordering operator<=>(const CompactText& left, const CompactText& right) {
    return left.view() <=> right.view();
  }

 private:
  static constexpr std::uint8_t in_symbol = 255;

  std::array<char, 15> bytes_{};
  std::uint8_t size_ = 0;
};

}  // namespace gpuacct
