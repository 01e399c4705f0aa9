#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gpuacct/billing/terms.h"
#include "gpuacct/model/cluster.h"
#include "gpuacct/products/filter.h"

namespace gpuacct {

struct ClusterFinding {
  const Cluster* cluster = nullptr;
  Finding finding;
};

struct CheckOptions {
  Instant now;
  std::optional<Seconds> max_age;   ///< Whatever has held GPUs for longer is a leftover.
  Seconds max_stopped = 0;          ///< How long a VM may keep its GPUs while it is stopped.
  std::optional<Seconds> idle_for;  ///< Whatever has been read as idle for so long is a finding.
};

/// The readers' findings and all that can be told from the model, the gravest first. The result points into
/// `clusters`.
std::vector<ClusterFinding> run_checks(std::span<const Cluster> clusters, const Terms& terms,
                                       const CheckOptions& options, Filter& filter, Notes& notes);

/// Names what the input was not enough to check, and the commands that give it.
void note_unchecked(const Cluster& each, Notes& notes);

/// The name of every finding, the readers' too.
const std::vector<std::string>& check_names();

}  // namespace gpuacct
