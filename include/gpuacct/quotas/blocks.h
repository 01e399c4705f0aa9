#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "gpuacct/model/cluster.h"

/// The limits that stand in the way of a workload.
namespace gpuacct {

/// A limit that has no room for what something needs.
struct Block {
  const Quota* quota = nullptr;
  Fraction need;

  /// The limit that would let it through.
  [[nodiscard]] Fraction enough() const { return quota->filled() + need; }
  friend auto operator<=>(const Block&, const Block&) = default;
};

/// A cluster's limits, found by what draws on them. It points into the cluster.
class LimitIndex {
 public:
  explicit LimitIndex(const Cluster& cluster);

  /// The limits on the project that these draws count in, in the cluster's order.
  [[nodiscard]] std::vector<const Quota*> drawn_on(Symbol project, const std::vector<Draw>& draws) const;
  /// Those that have no room for these needs, the limits on GPUs first.
  [[nodiscard]] std::vector<Block> blocks_of(Symbol project, const std::vector<Draw>& needs) const;

 private:
  /// By the ids of the project, the scope and the metric.
  std::map<std::array<std::uint32_t, 3>, std::vector<const Quota*>> limits_;
};

/// An amount in a limit's own measure: `6.1`, `24.06Gi`.
std::string describe_amount(const Quota& quota, const Fraction& amount);
/// `limits.cpu (needs 6.1, 0.8 free)`, with commas between them.
std::string describe_blocks(const std::vector<Block>& blocks);

}  // namespace gpuacct
