#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gpuacct/model/cluster.h"
#include "gpuacct/model/product.h"

namespace gpuacct {

/// What the operator says that one of the site's own names stands for: a PCI alias, a resource class, a flavor.
struct AliasEntry {
  std::string origin;
  Symbol alias;
  Symbol cluster;                  ///< Empty for any.
  std::optional<Product> product;  ///< Nothing if it is not a GPU.
  std::int64_t gpus = 1;           ///< In one of them.
  Cut cut;                         ///< From `profile` and `replicas`.
};

class AliasTable {
 public:
  AliasTable() = default;
  /// Refuses a name that stands twice.
  explicit AliasTable(std::vector<AliasEntry> entries);

  [[nodiscard]] const std::vector<AliasEntry>& entries() const { return entries_; }
  /// The entry for the first of these comma-separated names that has one. Whole names are compared, without case.
  [[nodiscard]] const AliasEntry* find(Symbol cluster, Symbol names) const;

 private:
  std::vector<AliasEntry> entries_;
  std::map<std::pair<std::string, Symbol>, std::size_t> index_;
};

/// Turns every unit that has an alias into GPUs, or takes it out. One that neither the table nor its own name
/// explains is taken out and reported, in the cluster's notes and findings; of history, only that within `period` is.
/// It is for a cluster as it was read: applied twice, it would multiply twice.
void apply_aliases(Cluster& cluster, const AliasTable& aliases, Interval period);

}  // namespace gpuacct
