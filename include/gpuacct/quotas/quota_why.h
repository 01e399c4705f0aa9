#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gpuacct/inventory/holders.h"
#include "gpuacct/quotas/blocks.h"

namespace gpuacct {

/// What fills one project's limits on one cluster, and what they block.
struct QuotaStory {
  /// One owner's part in a limit.
  struct Filler {
    const Holding* holding = nullptr;  ///< The owner's first holding.
    Fraction amount;
    Fraction queued;  ///< The part of `amount` that has no node yet.
    std::string where;
  };
  struct Limit {
    const Quota* quota = nullptr;
    std::vector<Filler> fillers;  ///< The largest first.
    Fraction queued;
    /// What the limit counts and no workload in the input explains. Nothing if either side is unknown.
    std::optional<Fraction> unexplained;
  };
  struct Bench {
    const Workbench* workbench = nullptr;
    Fraction units;
    std::vector<Block> blocks;  ///< For a stopped one, what would block it. None for one that runs.
  };
  struct Waiter {
    const Holding* holding = nullptr;
    std::vector<Block> blocks;
    const Holding* way_out = nullptr;  ///< Stopping its owner would clear every block. May be null.
  };

  const Cluster* cluster = nullptr;
  Symbol project;
  std::vector<Limit> limits;  ///< Those on GPUs.
  std::vector<Holder> holders;
  /// Holdings that no limit on GPUs counts, although the project has some.
  std::vector<const Holding*> uncounted;
  std::vector<Bench> benches;
  std::vector<Waiter> waiters;
};

/// A story for each cluster that knows the project. It is an Error if none does. The result points into `clusters`.
std::vector<QuotaStory> explain_quota(std::span<const Cluster> clusters, Symbol project, const Terms& terms,
                                      Instant now, Notes& notes);

}  // namespace gpuacct
