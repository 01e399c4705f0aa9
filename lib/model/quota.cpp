#include "gpuacct/model/quota.h"

#include <algorithm>
#include <array>

namespace gpuacct {

std::string to_string(QuotaClass quota_class) {
  constexpr std::array names{"on-demand", "all", "preemptible", "workstation", "preemptible-workstation", "committed"};
  return names.at(static_cast<std::size_t>(quota_class));
}

std::optional<Fraction> Quota::free() const {
  if (!limit || !used) return std::nullopt;
  return std::max(Fraction(0), *limit - *used);
}

}  // namespace gpuacct
