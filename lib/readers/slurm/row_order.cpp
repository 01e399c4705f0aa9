#include "row_order.h"

#include <algorithm>

#include "gpuacct/base/text.h"

namespace gpuacct::slurm {
namespace {

/// That of the whole job, for an array task or a component.
std::int64_t number_of(std::string_view id) {
  return std::clamp<std::int64_t>(to_integer(id.substr(0, id.find_first_of("_+"))).value_or(0), 0, UINT32_MAX);
}

}  // namespace

void RowOrder::look_back(Row next) {
  if (next.submitted < last_.submitted) ++steps_back_;
  // An output in some other order shows that early, and then needs no more looking at.
  constexpr std::size_t enough = 100;
  if (before_.id.empty() || next.submitted < before_.submitted || steps_back_ > intruders_.size() + enough) return;
  const std::int64_t above = number_of(before_.id);
  const std::int64_t below = number_of(next.id);
  const std::int64_t own = number_of(last_.id);
  const std::int64_t margin = 50 + 10 * (below - above);
  if (above <= below && (own < above - margin || own > below + margin)) intruders_.push_back(last_.id);
}

}  // namespace gpuacct::slurm
