#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "gpuacct/base/host_index.h"
#include "gpuacct/base/interval.h"
#include "gpuacct/base/symbol.h"

namespace gpuacct {

/// Time that is not billed, or (as an accepted gap) for which no data is expected.
struct Outage {
  std::string origin;
  Interval when;
  Symbol cluster;     ///< Empty for all.
  std::string nodes;  ///< A hostlist or glob; empty for all.
  std::string reason;
};

/// The outages of one cluster, united.
class Downtime {
 public:
  Downtime(const std::vector<Outage>& outages, Symbol cluster);

  [[nodiscard]] const IntervalSet& of_cluster() const { return everywhere_; }
  /// The seconds of `when` in which any of the nodes was out: a job cannot run on a part of its nodes.
  Seconds within(Interval when, Symbol nodes);

 private:
  IntervalSet everywhere_;
  std::vector<Interval> local_;
  HostIndex index_;
  std::unordered_map<Symbol, IntervalSet> by_nodes_;  ///< Beyond those of the whole cluster.
};

}  // namespace gpuacct
