#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gpuacct/billing/terms.h"
#include "gpuacct/model/cluster.h"
#include "gpuacct/output/table.h"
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

/// The `leftover` and `vm-stopped` findings alone, one of each for an owner.
std::vector<ClusterFinding> find_leftovers(std::span<const Cluster> clusters, const Terms& terms,
                                           const CheckOptions& options, Filter& filter, Notes& notes);

/// The `idle` findings alone, one for each pod or job.
std::vector<ClusterFinding> find_idlers(std::span<const Cluster> clusters, const Terms& terms,
                                        const CheckOptions& options, Filter& filter, Notes& notes);

/// Names what the input was not enough to check, and the commands that give it.
void note_unchecked(const Cluster& each, Notes& notes);

/// The gravest first, then by cluster, check and subject. For findings that are added from elsewhere.
void sort_findings(std::vector<ClusterFinding>& findings);

Table findings_table(const std::vector<ClusterFinding>& findings);
/// For a person to read: three lines for each, with the fix whole so that it can be pasted.
std::string describe_findings(const std::vector<ClusterFinding>& findings);

}  // namespace gpuacct
