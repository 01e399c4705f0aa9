#pragma once

#include <span>
#include <string>
#include <vector>

#include "gpuacct/billing/terms.h"
#include "gpuacct/model/cluster.h"
#include "gpuacct/output/table.h"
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
  /// At the present rates, before any discount. Nothing without a rate.
  std::optional<Fraction> cost_per_day = Fraction();

  [[nodiscard]] const Holding& first() const { return *holdings.front(); }
  [[nodiscard]] const Owner& owner() const { return first().owner; }
};

/// By cluster, project, workload and node. The result points into `clusters`.
std::vector<Holder> list_holders(std::span<const Cluster> clusters, const Terms& terms, Instant now, Filter& filter,
                                 Notes& notes);
/// The same for work that is queued. It has no node, so its product is known only if it asks for one.
std::vector<Holder> list_waiting(std::span<const Cluster> clusters, const Terms& terms, Instant now, Filter& filter);

/// The words that `holders_table` can group by.
const std::vector<std::string>& holder_groups();

/// A row for each Holder, or for each group of them.
Table holders_table(const std::vector<Holder>& holders, const std::vector<std::string>& by = {});
/// The same columns, with the reason for waiting in the place of what does not apply.
Table waiting_table(const std::vector<Holder>& holders, const std::vector<std::string>& by = {});

/// The owner's kind and name, or failing that the holding's own id: `model-server demo-model`.
std::string describe_owner(const Holding& holding);
const std::string& owner_name(const Holding& holding);

}  // namespace gpuacct
