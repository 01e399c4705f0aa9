#pragma once

#include <optional>
#include <span>
#include <vector>

#include "gpuacct/model/cluster.h"
#include "gpuacct/products/filter.h"

namespace gpuacct {

struct QuotaRow {
  const Cluster* cluster = nullptr;
  const Quota* quota = nullptr;
  std::optional<Product> product;
  /// What is free here, less what a cap on all of the project's GPUs takes away.
  std::optional<Fraction> can_start;
};

/// The limits on GPUs, by project and scope, on-demand first. The result points into `clusters`.
std::vector<QuotaRow> list_quotas(std::span<const Cluster> clusters, Filter& filter);

/// The card, if the limit is for one.
std::optional<Product> product_of(const Quota& quota);

}  // namespace gpuacct
