#include "gpuacct/quotas/blocks.h"

#include <algorithm>

#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"

namespace gpuacct {

LimitIndex::LimitIndex(const Cluster& cluster) {
  for (const Quota& quota : cluster.snapshot.quotas) {
    const auto add = [&](Symbol project) {
      limits_[{project.id(), quota.scope.id(), quota.metric.id()}].push_back(&quota);
    };
    if (!quota.project.empty()) add(quota.project);
    std::ranges::for_each(quota.members, add);
  }
}

std::vector<const Quota*> LimitIndex::drawn_on(Symbol project, const std::vector<Draw>& draws) const {
  std::vector<const Quota*> found;
  for (const Draw& draw : draws) {
    const auto limits = limits_.find({project.id(), draw.scope.id(), draw.metric.id()});
    if (limits != limits_.end()) std::ranges::copy(limits->second, std::back_inserter(found));
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  std::erase_if(found, [&](const Quota* quota) { return quota->drawn(draws).is_zero(); });
  return found;
}

std::vector<Block> LimitIndex::blocks_of(Symbol project, const std::vector<Draw>& needs) const {
  std::vector<Block> blocks;
  for (const Quota* const limit : drawn_on(project, needs)) {
    const Quota& quota = *limit;
    const Block block{limit, quota.drawn(needs)};
    const bool is_spent = quota.is_closed() || (quota.measure.in_minutes() && quota.free() == 0);
    if (is_spent || (!quota.measure.in_minutes() && quota.limit && block.enough() > *quota.limit))
      blocks.push_back(block);
  }
  std::ranges::stable_partition(blocks, [](const Block& block) { return block.quota->unit.has_value(); });
  return blocks;
}

std::string describe_amount(const Quota& quota, const Fraction& amount) {
  return quota.measure.in_bytes() && !amount.is_zero() ? (amount / gibibyte).decimal(2) + "Gi" : amount.decimal(3);
}

std::string describe_blocks(const std::vector<Block>& blocks) {
  std::vector<std::string> parts;
  for (const auto& [quota, need] : blocks) {
    const auto free = quota->free();
    parts.push_back(quota->measure.in_minutes()
                        ? quota->metric.str() + " (spent)"
                        : fmt::format("{} (needs {}, {} {})", quota->metric.str(), describe_amount(*quota, need),
                                      describe_amount(*quota, free.value_or(quota->limit.value_or(0))),
                                      free ? "free" : "allowed"));
  }
  return join(parts, ", ");
}

}  // namespace gpuacct
