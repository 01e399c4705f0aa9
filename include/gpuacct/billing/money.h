#pragma once

#include <string>
#include <vector>

#include "gpuacct/base/fraction.h"

namespace gpuacct {

/// What one hour of one unit costs, with every decimal that it was given.
struct Price {
  Fraction per_hour;

  friend auto operator<=>(const Price&, const Price&) = default;
};

/// A whole number of cents. It is rounded where it is made, and never again.
class Money {
 public:
  Money() = default;
  /// Half a cent goes away from zero, so a credit cancels the charge that it mirrors.
  static Money rounded(const Fraction& amount) { return Money(amount.rounded(2)); }
  static Money charge(const Fraction& hours, const Price& price) { return rounded(hours * price.per_hour); }

  [[nodiscard]] const Fraction& amount() const { return amount_; }
  Money& operator+=(const Money& other) { return *this = Money(amount_ + other.amount_); }
  Money& operator-=(const Money& other) { return *this += -other; }
  Money operator-() const { return Money(-amount_); }
  friend Money operator+(Money left, const Money& right) { return left += right; }
  friend Money operator-(Money left, const Money& right) { return left -= right; }
  [[nodiscard]] bool is_zero() const { return amount_.is_zero(); }
  [[nodiscard]] bool is_positive() const { return amount_ > 0; }
  [[nodiscard]] bool is_negative() const { return amount_ < 0; }
  /// `12.50`.
  [[nodiscard]] std::string str() const { return amount_.decimal(2, 2); }

  /// Parts in proportion to the weights, none of which is negative. They add up to the whole: the cents that are left
  /// over go to the largest remainders, and among equal ones to the first. Without any weight the first gets all.
  [[nodiscard]] std::vector<Money> divided(const std::vector<Fraction>& weights) const;
  friend auto operator<=>(const Money&, const Money&) = default;

 private:
  explicit Money(const Fraction& amount) : amount_(amount) {}
  Fraction amount_;
};

}  // namespace gpuacct
