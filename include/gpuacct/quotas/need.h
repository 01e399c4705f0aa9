#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/model/cluster.h"

namespace gpuacct {

/// The size of one job, and how it would be started.
struct Need {
  std::string type;  ///< As typed: a product, a MIG profile or a resource's name. Empty for any GPU.
  std::int64_t count = 1;
  bool spot = false;
  std::vector<std::string> regions;  ///< Empty for all that the input has.
  Symbol user;
  Symbol qos;
  Symbol partition;
  Symbol queue;
  Fraction cpus;    ///< 0 if they are not asked about.
  Fraction memory;  ///< Bytes, likewise.

  /// What it counts for in a limit on its GPUs, its CPUs or its memory; 0 in any other.
  [[nodiscard]] Fraction amount_in(const Quota& quota) const;
};

/// `k80:2`, `type=nvidia-tesla-k80,count=2`, `nvidia.com/gpu:2`, `a100` or `2`.
Need parse_need(std::string_view text);

/// `8`, `0.5` or `500m`.
Fraction parse_cpus(std::string_view text);
/// `64Gi`. `64G` is the same, as it is to Slurm.
Fraction parse_memory(std::string_view text);

/// True if its type is a scheduler's resource, such as `nvidia.com/gpu` or `shard`, and not a card.
bool names_resource(const Need& need);
/// True if its type is a card that the catalogue has, or a slice.
bool is_in_catalogue(const Need& need);
/// True if the input lists this user's projects.
bool is_member(Symbol user, std::span<const Cluster> clusters);

/// Adds a note for each name in the need that the input does not have. A mistyped name would keep a limit from
/// applying, and so turn a no into a yes.
void report_unmatched(const Need& need, std::span<const Cluster> clusters, Notes& notes);

}  // namespace gpuacct
