#include "gpuacct/quotas/blocks.h"

#include <algorithm>

#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"

namespace gpuacct {

std::vector<Block> blocks_of(const Cluster& cluster, Symbol project, const std::vector<Draw>& needs) {
  std::vector<Block> blocks;
  for (const Quota& quota : cluster.snapshot.quotas) {
    const Block block{&quota, quota.drawn(needs)};
    if (block.need.is_zero() || !quota.covers(project)) continue;
    const bool is_spent = quota.is_closed() || (quota.measure.in_minutes() && quota.free() == 0);
    if (is_spent || (!quota.measure.in_minutes() && quota.limit && block.enough() > *quota.limit))
      blocks.push_back(block);
  }
  std::ranges::stable_partition(blocks, [](const Block& block) { return block.quota->unit.has_value(); });
  return blocks;
}

std::string describe_amount(const Quota& quota, const Fraction& amount) {
  return quota.measure.in_bytes() && !amount.is_zero() ? (amount / (1024 * mebibyte)).decimal(2) + "Gi"
                                                       : amount.decimal(3);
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
