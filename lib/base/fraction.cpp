#include "gpuacct/base/fraction.h"

#include <algorithm>
#include <utility>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

using Wide = Fraction::Wide;

constexpr int most_digits = 36;
constexpr int narrow_digits = 18;
constexpr Wide largest_term = Wide{1} << 126U;

[[noreturn]] void overflow() { fail("an amount is too large to compute exactly; check the counts and rates given"); }

bool is_narrow(Wide value) { return value > INT64_MIN && value <= INT64_MAX; }
Wide magnitude(Wide value) { return value < 0 ? -value : value; }

Wide times(Wide left, Wide right) {
  if (is_narrow(left) && is_narrow(right)) return left * right;
  if (right != 0 && magnitude(left) >= largest_term / magnitude(right)) overflow();
  return left * right;
}

Wide plus(Wide left, Wide right) {
  const Wide sum = left + right;  // Both are below 2^126.
  if (magnitude(sum) >= largest_term) overflow();
  return sum;
}

/// The processor divides 64 bits itself; 128 take a call to the library.
Wide quotient(Wide left, Wide right) {
  return is_narrow(left) && is_narrow(right) ? static_cast<std::int64_t>(left) / static_cast<std::int64_t>(right)
                                             : left / right;
}

Wide gcd(Wide left, Wide right) {
  if (is_narrow(left) && is_narrow(right)) {
    auto one = static_cast<std::uint64_t>(magnitude(left));
    auto other = static_cast<std::uint64_t>(magnitude(right));
    while (other > 1) one = std::exchange(other, one % other);
    return other == 1 ? 1 : one;
  }
  while (right != 0) left = std::exchange(right, left - quotient(left, right) * right);
  return magnitude(left);
}

Wide power_of_ten(std::int64_t exponent) {
  std::int64_t narrow = 1;
  for (int digits = 0; exponent > 0 && digits < narrow_digits; ++digits, --exponent) narrow *= 10;
  Wide power = narrow;
  while (exponent-- > 0) power = times(power, 10);
  return power;
}

}  // namespace

Fraction::Fraction(Wide numerator, Wide denominator) : numerator_(numerator), denominator_(denominator) {
  if (denominator == 1) return;
  if (denominator == 0) fail("an amount was divided by zero");
  const Wide factor = denominator < 0 ? -gcd(numerator, denominator) : gcd(numerator, denominator);
  if (factor == 1) return;
  numerator_ = quotient(numerator, factor);
  denominator_ = quotient(denominator, factor);
}

std::optional<Fraction> Fraction::parse(std::string_view text) {
  const bool negative = strip_prefix(text, "-");
  if (!negative) strip_prefix(text, "+");
  std::int64_t exponent = 0;
  if (const std::size_t mark = text.find_first_of("eE"); mark != std::string::npos) {
    std::string_view power = text.substr(mark + 1);
    const bool down = strip_prefix(power, "-");
    if (!down) strip_prefix(power, "+");
    if (!all_digits(power) || power.size() > 3) return std::nullopt;
    exponent = gpuacct::to_integer(power).value_or(0) * (down ? -1 : 1);
    text = text.substr(0, mark);
  }
  const std::string_view decimals = after(text, ".");
  const std::string digits = std::string(before(text, ".")).append(decimals);
  exponent -= std::ssize(decimals);
  if (!all_digits(digits) || exponent < -most_digits) return std::nullopt;
  if (std::ssize(digits) + std::max<std::int64_t>(exponent, 0) > most_digits) return std::nullopt;
  Wide value = 0;
  for (const char digit : digits) value = value * 10 + (digit - '0');
  return Fraction((negative ? -value : value) * power_of_ten(exponent), power_of_ten(-exponent));
}

Fraction Fraction::floor() const {
  if (is_whole()) return *this;
  return {quotient(numerator_, denominator_) - (numerator_ < 0 ? 1 : 0), 1};
}

Fraction Fraction::ceil() const { return -(-*this).floor(); }

Fraction Fraction::rounded(int decimals) const {
  if (is_whole()) return *this;
  if (numerator_ < 0) return -(-*this).rounded(decimals);
  if (is_narrow(numerator_) && decimals <= narrow_digits) {
    const Wide scaled = numerator_ * power_of_ten(decimals);
    const Wide digits = quotient(scaled, denominator_);
    const Wide rest = scaled - digits * denominator_;
    if (rest == 0) return *this;
    return {digits + (rest >= denominator_ - rest ? 1 : 0), power_of_ten(decimals)};
  }
  // Long division, digit by digit, so that a large denominator does not overflow.
  Wide digits = numerator_ / denominator_;
  Wide rest = numerator_ % denominator_;
  for (int place = 0; place < decimals; ++place) {
    if (rest == 0) return *this;
    rest = times(rest, 10);
    digits = plus(times(digits, 10), rest / denominator_);
    rest %= denominator_;
  }
  return {digits + (rest >= denominator_ - rest ? 1 : 0), power_of_ten(decimals)};
}

std::int64_t Fraction::to_integer() const {
  const Wide whole = floor().numerator_;
  if (!is_narrow(whole)) overflow();
  return static_cast<std::int64_t>(whole);
}

std::string Fraction::decimal(int most, int least) const {
  if (least == 0 && is_small_whole()) return std::to_string(static_cast<std::int64_t>(numerator_));
  const Fraction value = rounded(most);
  const Wide size = magnitude(value.numerator_);
  const Wide whole = quotient(size, value.denominator_);
  std::string text = is_narrow(whole) ? std::to_string(static_cast<std::int64_t>(whole)) : fmt::format("{}", whole);
  if (value.numerator_ < 0) text.insert(0, "-");
  Wide rest = size - whole * value.denominator_;
  for (int place = 0; rest != 0 || place < least; ++place) {
    if (place == 0) text += '.';
    const Wide digit = quotient(rest * 10, value.denominator_);
    text += static_cast<char>('0' + digit);
    rest = rest * 10 - digit * value.denominator_;
  }
  return text;
}

std::string Fraction::exact() const {
  constexpr int places = 12;
  return power_of_ten(places) % denominator_ == 0 ? decimal(places) : fmt::format("{}/{}", numerator_, denominator_);
}

Fraction Fraction::from_exact(std::string_view text) {
  const auto above = parse(before(text, "/"));
  const auto below = parse(contains(text, "/") ? after(text, "/") : "1");
  if (!above || !below) fail("{} is not a number", quote(text));
  return *above / *below;
}

Fraction Fraction::operator-() const {
  Fraction negated = *this;
  negated.numerator_ = -numerator_;
  return negated;
}

Fraction Fraction::sum(const Fraction& left, const Fraction& right) {
  if (left.denominator_ == right.denominator_) return {plus(left.numerator_, right.numerator_), left.denominator_};
  const Wide common = gcd(left.denominator_, right.denominator_);
  const Wide scale = quotient(right.denominator_, common);
  return {plus(times(left.numerator_, scale), times(right.numerator_, quotient(left.denominator_, common))),
          times(left.denominator_, scale)};
}

Fraction Fraction::product(const Fraction& left, const Fraction& right) {
  const Fraction first(left.numerator_, right.denominator_);
  const Fraction second(right.numerator_, left.denominator_);
  Fraction result;
  result.numerator_ = times(first.numerator_, second.numerator_);
  result.denominator_ = times(first.denominator_, second.denominator_);
  return result;
}

Fraction operator/(const Fraction& left, const Fraction& right) {
  return left * Fraction(right.denominator_, right.numerator_);
}

std::strong_ordering operator<=>(const Fraction& left, const Fraction& right) {
  if (left.denominator_ == right.denominator_) return left.numerator_ <=> right.numerator_;
  return times(left.numerator_, right.denominator_) <=> times(right.numerator_, left.denominator_);
}

}  // namespace gpuacct
