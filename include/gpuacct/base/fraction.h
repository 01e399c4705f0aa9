#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace gpuacct {

/// An exact rational number. Arithmetic that would overflow raises an Error; nothing is ever approximated.
class Fraction {
 public:
  __extension__ using Wide = __int128;

  constexpr Fraction() = default;
  constexpr Fraction(std::int64_t whole) : numerator_(whole) {}
  Fraction(Wide numerator, Wide denominator);

  /// Plain or exponent notation: `2.078`, `-1`, `.5`, `1e3`. Nothing if it is not a number or is out of range.
  static std::optional<Fraction> parse(std::string_view text);

  [[nodiscard]] bool is_zero() const { return numerator_ == 0; }
  [[nodiscard]] bool is_whole() const { return denominator_ == 1; }
  [[nodiscard]] Fraction floor() const;
  [[nodiscard]] Fraction ceil() const;
  /// Rounds to `decimals` places, a half away from zero.
  [[nodiscard]] Fraction rounded(int decimals) const;
  /// The floor, which must fit 64 bits.
  [[nodiscard]] std::int64_t to_integer() const;

  /// Rounded to `most` places; zeros at the end are dropped down to `least` places.
  [[nodiscard]] std::string decimal(int most, int least = 0) const;

  /// `3/7`, or a decimal where one is exact; `from_exact` reads it back.
  [[nodiscard]] std::string exact() const;
  static Fraction from_exact(std::string_view text);

  Fraction operator-() const;
  Fraction& operator+=(const Fraction& other) {
    if (!is_small_whole() || !other.is_small_whole()) return *this = sum(*this, other);
    numerator_ += other.numerator_;
    return *this;
  }
  Fraction& operator-=(const Fraction& other) { return *this += -other; }
  friend Fraction operator+(Fraction left, const Fraction& right) { return left += right; }
  friend Fraction operator-(Fraction left, const Fraction& right) { return left -= right; }
  friend Fraction operator*(Fraction left, const Fraction& right) {
    if (!left.is_small_whole() || !right.is_small_whole()) return product(left, right);
    left.numerator_ *= right.numerator_;
    return left;
  }
  friend Fraction operator/(const Fraction& left, const Fraction& right);
  friend bool operator==(const Fraction&, const Fraction&) = default;
  friend std::strong_ordering operator<=>(const Fraction& left, const Fraction& right);

 private:
  /// Most amounts are such, and two of them can be added or multiplied with no further check.
  [[nodiscard]] bool is_small_whole() const {
    return denominator_ == 1 && numerator_ > INT64_MIN && numerator_ <= INT64_MAX;
  }
  static Fraction sum(const Fraction& left, const Fraction& right);
  static Fraction product(const Fraction& left, const Fraction& right);

  Wide numerator_ = 0;
  Wide denominator_ = 1;  ///< Positive, and shares no factor with the numerator.
};

inline Fraction not_negative(const Fraction& value) { return value < Fraction() ? Fraction() : value; }

/// Adds to a total that turns unknown as soon as one of its terms is.
inline void add_known(std::optional<Fraction>& total, const std::optional<Fraction>& term) {
  total = total && term ? std::optional(*total + *term) : std::nullopt;
}

}  // namespace gpuacct
