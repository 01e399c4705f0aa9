#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gpuacct/billing/charges.h"
#include "gpuacct/revenue/capacity.h"

namespace gpuacct {

/// Tells how much of a job on several nodes is on those that `--node` keeps.
class NodeParts {
 public:
  NodeParts(const Cluster& cluster, Interval period, const HostTable& hosts, Filter& filter);

  /// Accounting has only a job's total, so this is known only where the nodes' cards leave no choice. The charge must
  /// be one for a GPU.
  std::optional<Fraction> of(const Charge& charge);
  void report(Notes& notes) const;

 private:
  [[nodiscard]] std::optional<Fraction> card_seconds(Symbol node, const Charge& charge) const;

  const Cluster& cluster_;
  Filter& filter_;
  std::map<Symbol, std::vector<Capacity>> capacity_;
  std::set<Symbol> without_gpus_;
  std::set<std::string> unknown_;
};

}  // namespace gpuacct
