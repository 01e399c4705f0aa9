#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gpuacct/billing/terms.h"
#include "gpuacct/inventory/owners.h"
#include "gpuacct/model/cluster.h"
#include "gpuacct/products/filter.h"
#include "gpuacct/products/identify.h"

namespace gpuacct {

/// What one owner holds of one product and profile on one node.
struct Holder {
  const Cluster* cluster = nullptr;
  std::vector<const Holding*> holdings;  ///< Its pods there; never empty.
  Symbol nodes;
  Gpu gpu;
  Fraction units;
  std::optional<Fraction> gpus = Fraction();
  std::optional<Instant> since;  ///< The earliest of its holdings'.
  std::optional<Instant> until;  ///< The latest of theirs, if all have one.
  /// At the present rates, before any discount. Nothing without a rate.
  std::optional<Fraction> cost_per_day = Fraction();

  [[nodiscard]] const Holding& first() const { return *holdings.front(); }
  [[nodiscard]] const Owner& owner() const { return first().owner; }
};

/// By cluster, project, workload and node. The result points into `clusters`.
std::vector<Holder> list_holders(std::span<const Cluster> clusters, const Terms& terms, Instant now, Filter& filter,
                                 Notes& notes);
/// The same for work that is queued. It has no node, so its product is known only if it asks for one.
std::vector<Holder> list_waiting(std::span<const Cluster> clusters, const Terms& terms, Instant now, Filter& filter,
                                 Notes& notes);

/// Those of unknown size come last. The result points into `holders`.
std::vector<const Holder*> largest_first(const std::vector<Holder>& holders);

/// `1 V100-PCIE-32GB`, `0.43 A100`, `2 GPUs`.
std::string describe_gpus(const std::optional<Product>& product, const std::optional<Fraction>& gpus);

}  // namespace gpuacct
