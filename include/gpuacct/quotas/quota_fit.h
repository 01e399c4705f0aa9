#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gpuacct/model/cluster.h"
#include "gpuacct/products/filter.h"
#include "gpuacct/quotas/need.h"

namespace gpuacct {

/// Ordered from the worst answer to the best.
enum class FitVerdict : std::uint8_t { no, unknown, yes };

/// Whether the job would start in one project, and in one region or queue where there are any.
struct Fit {
  const Cluster* cluster = nullptr;
  Symbol project;
  Symbol region;
  Route route;
  FitVerdict verdict = FitVerdict::unknown;
  std::vector<const Quota*> limits;  ///< Every limit that the job has to pass.
  const Quota* binds = nullptr;
  /// How many fit at once. Nothing if that is unknown or, where the verdict is yes, unlimited.
  std::optional<std::int64_t> jobs;
  std::string note;
  std::vector<std::string> raises;  ///< The commands that would make room.
  Symbol qos_with_unknown_limits;   ///< Set if that is why the verdict is unknown.
};

/// Whether all the projects together can run some number of jobs.
struct Pooled {
  std::int64_t wanted = 0;
  std::int64_t carried = 0;  ///< The jobs that certainly fit. An unlimited project counts as `wanted`.
  FitVerdict verdict = FitVerdict::unknown;
  std::int64_t more_gpus = 0;
  /// How many more projects would be enough, if each had `per_project` jobs of room. Not set if no project has room, or
  /// if the tightest limit is one that they share.
  std::optional<std::int64_t> more_projects;
  std::int64_t per_project = 0;
};

struct FitReport {
  Need need;
  std::vector<Fit> fits;
  std::optional<Pooled> pool;
  /// With --jobs, the pool's verdict. Otherwise that of the worst project, each in its best region or queue.
  FitVerdict verdict = FitVerdict::unknown;
};

/// `notes` turn incomplete where the verdict is unknown. The result points into `clusters`.
FitReport fit_quotas(std::span<const Cluster> clusters, const Need& need, std::optional<std::int64_t> jobs,
                     Filter& filter, Notes& notes);

}  // namespace gpuacct
