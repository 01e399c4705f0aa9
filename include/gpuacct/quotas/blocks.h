#pragma once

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
};

/// The limits on the project that have no room for these needs, those on GPUs first.
std::vector<Block> blocks_of(const Cluster& cluster, Symbol project, const std::vector<Draw>& needs);

/// An amount in a limit's own measure: `6.1`, `24.06Gi`.
std::string describe_amount(const Quota& quota, const Fraction& amount);
/// `limits.cpu (needs 6.1, 0.8 free)`, with commas between them.
std::string describe_blocks(const std::vector<Block>& blocks);

}  // namespace gpuacct
