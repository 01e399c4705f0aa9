#include "gpuacct/model/quota.h"

#include <algorithm>
#include <array>

namespace gpuacct {

std::string to_string(QuotaClass quota_class) {
  constexpr std::array names{"on-demand", "all", "preemptible", "workstation", "preemptible-workstation", "committed"};
  return names.at(static_cast<std::size_t>(quota_class));
}

std::string Raise::to(const Fraction& limit) const { return before.empty() ? "" : before + limit.decimal(6) + after; }

bool Membership::may_use(Symbol qos) const { return allowed_qos.empty() || std::ranges::count(allowed_qos, qos) > 0; }

bool Quota::covers(Symbol name) const {
  return (!project.empty() && project == name) || std::ranges::find(members, name) != members.end();
}

Fraction Quota::drawn(const std::vector<Draw>& draws) const {
  Fraction total;
  for (const Draw& draw : draws) {
    if (draw.scope == scope && draw.metric == metric) total += draw.amount;
  }
  return total;
}

std::optional<Fraction> Quota::free() const {
  if (is_closed()) return 0;
  if (!limit || !used) return std::nullopt;
  return std::max(Fraction(0), *limit - filled());
}

std::optional<Fraction> Quota::borrowed() const {
  if (!queue || !queue->guaranteed || !used) return std::nullopt;
  return std::max(Fraction(0), *used - *queue->guaranteed);
}

}  // namespace gpuacct
