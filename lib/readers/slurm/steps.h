#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "gpuacct/readers/reader.h"

namespace gpuacct::slurm {

/// What sacct recorded of the steps of jobs.
class Steps final : public Draft {
 public:
  static constexpr Platform platform = Platform::slurm;

  void absorb(Draft& other) override;
  void finish(Cluster& cluster, Batch& batch, const ReadOptions& options) override;

  std::vector<Peak> peaks;
};

/// From a step's AllocTRES, TRESUsageInMax and TRESUsageInTot: `cpu=00:04:00,gres/gpumem=9000M,gres/gpuutil=63`. Any
/// may be empty. A step with GPUs and no figures is unread time; one with neither gives nothing.
std::optional<Peak> parse_step_usage(std::string_view name, std::string_view allocated, std::string_view most,
                                     std::string_view total);

/// The same from an item of a job's `steps` in sacct's JSON.
std::optional<Peak> read_step_usage(Value step);

void add_peak(Intake& intake, Symbol cluster, Peak peak);

}  // namespace gpuacct::slurm
