#pragma once

#include <cstdint>
#include <optional>

#include "gpuacct/base/symbol.h"
#include "gpuacct/model/platform.h"

namespace gpuacct {

/// What a site's allocation system has granted one project on one cluster. The cluster need not enforce it.
struct Allocation {
  Symbol id;
  Symbol resource;                   ///< The allocation system's name for the cluster.
  std::optional<Platform> platform;  ///< Nothing if the allocation system does not say.
  Symbol project_id;                 ///< The project's id on the platform.
  Symbol project;
  Symbol pi;
  Symbol cost_code;
  Symbol status;
  bool ended = false;                ///< It has expired or been taken back.
  Symbol metric;                     ///< The name of the limit on GPUs.
  std::optional<std::int64_t> gpus;  ///< Nothing if it states no limit; negative if it is unlimited.

  friend auto operator<=>(const Allocation&, const Allocation&) = default;
};

}  // namespace gpuacct
