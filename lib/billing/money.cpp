#include "gpuacct/billing/money.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace gpuacct {

std::vector<Money> Money::divided(const std::vector<Fraction>& weights) const {
  // A negative amount is divided like the positive one, so that each part cancels exactly.
  if (is_negative()) {
    std::vector<Money> parts = (-*this).divided(weights);
    for (Money& part : parts) part = -part;
    return parts;
  }
  std::vector<Money> parts(weights.size());
  const Fraction total = std::accumulate(weights.begin(), weights.end(), Fraction());
  if (total.is_zero()) {
    if (!parts.empty()) parts.front() = *this;
    return parts;
  }
  std::vector<std::pair<Fraction, std::size_t>> remainders;
  Money left = *this;
  for (std::size_t index = 0; index < weights.size(); ++index) {
    const Fraction cents = amount_ * 100 * (weights[index] / total);
    left -= parts[index] = Money(cents.floor() / 100);
    remainders.emplace_back(cents - cents.floor(), index);
  }
  std::ranges::stable_sort(remainders, std::greater(), &std::pair<Fraction, std::size_t>::first);
  const Money cent(Fraction(1, 100));
  for (auto next = remainders.begin(); left.is_positive(); ++next, left -= cent) parts[next->second] += cent;
  return parts;
}

}  // namespace gpuacct
