#pragma once

#include "gpuacct/base/fraction.h"

namespace gpuacct {

/// What one hour of one unit costs, with every decimal that it was given.
struct Price {
  Fraction per_hour;

  friend auto operator<=>(const Price&, const Price&) = default;
};

/// A whole number of cents. The only way to make some is to charge for hours, so there is one rounding.
class Money {
 public:
  Money() = default;
  /// Half a cent goes away from zero, so a credit cancels the charge that it mirrors.
  static Money charge(const Fraction& hours, const Price& price) { return Money((hours * price.per_hour).rounded(2)); }

  [[nodiscard]] const Fraction& amount() const { return amount_; }
  Money& operator+=(const Money& other) { return *this = Money(amount_ + other.amount_); }
  Money operator-() const { return Money(-amount_); }
  friend auto operator<=>(const Money&, const Money&) = default;

 private:
  explicit Money(const Fraction& amount) : amount_(amount) {}
  Fraction amount_;
};

}  // namespace gpuacct
