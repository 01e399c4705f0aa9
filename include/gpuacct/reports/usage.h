#pragma once

#include <span>
#include <string>
#include <vector>

#include "gpuacct/billing/terms.h"
#include "gpuacct/model/cluster.h"
#include "gpuacct/output/table.h"
#include "gpuacct/products/filter.h"

namespace gpuacct {

/// The words that `usage_table` can group by.
const std::vector<std::string>& usage_groups();

/// The time for which GPUs were held in the period, outages included. Without `by`, a row for each cluster,
/// project, product and profile. Shards, MPS and units of unknown size always keep rows of their own, because their
/// hours do not add up with those of GPUs.
Table usage_table(std::span<const Cluster> clusters, Interval period, const Terms& terms,
                  const std::vector<std::string>& by, Filter& filter, Notes& notes);

}  // namespace gpuacct
