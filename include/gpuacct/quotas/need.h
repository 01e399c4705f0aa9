#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/model/cluster.h"

namespace gpuacct {

/// The GPUs of one job, and how it would be started.
struct Need {
  std::string type;  ///< As typed: a product, a MIG profile or a resource's name. Empty for any GPU.
  std::int64_t count = 1;
  bool spot = false;
  std::vector<std::string> regions;  ///< Empty for all that the input has.
  Symbol user;
  Symbol qos;
  Symbol partition;
};

/// `k80:2`, `type=nvidia-tesla-k80,count=2`, `nvidia.com/gpu:2`, `a100` or `2`.
Need parse_need(std::string_view text);

/// True if its type is a scheduler's resource, such as `nvidia.com/gpu` or `shard`, and not a card.
bool names_resource(const Need& need);
/// True if its type is a card that the catalogue has, or a slice.
bool is_in_catalogue(const Need& need);
/// True if the input says as which projects this user may send work.
bool is_member(Symbol user, std::span<const Cluster> clusters);

/// A limit that a typo keeps from applying would turn a no into a yes. So this tells of each part of the
/// need that nothing in the input answers to.
void report_unmatched(const Need& need, std::span<const Cluster> clusters, Notes& notes);

}  // namespace gpuacct
