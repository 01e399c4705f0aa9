#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpuacct/base/host_index.h"
#include "gpuacct/base/interval.h"
#include "gpuacct/model/product.h"
#include "gpuacct/model/unit.h"

namespace gpuacct {

/// What the operator says that some hosts have.
struct HostEntry {
  std::string origin;  ///< `hosts.yaml:3`.
  std::string match;
  Product product;
  std::optional<std::int64_t> gpus;
  Symbol machine;
  Cut cut;         ///< From `profile` and `replicas`.
  Symbol cluster;  ///< Empty for any.
  Interval when;
  bool bare_replicas = false;  ///< It has `replicas`, and does not say what kind of sharing they are.
};

/// The hostname table: the fallback for nodes that do not say what they have.
class HostTable {
 public:
  HostTable() = default;
  /// Refuses entries that contradict each other on a host that one of them names in full.
  explicit HostTable(std::vector<HostEntry> entries);

  [[nodiscard]] const std::vector<HostEntry>& entries() const { return entries_; }
  /// Every entry whose pattern and cluster fit, whatever its dates.
  [[nodiscard]] std::vector<const HostEntry*> matches(Symbol cluster, Symbol host) const;
  /// What the host has at an instant: one entry for each product, with entries that agree merged.
  [[nodiscard]] std::vector<HostEntry> lookup(Symbol cluster, Symbol host, Instant at) const;

 private:
  std::vector<HostEntry> entries_;
  HostIndex index_;
};

}  // namespace gpuacct
