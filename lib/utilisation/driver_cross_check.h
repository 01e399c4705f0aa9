#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gpuacct/base/notes.h"
#include "gpuacct/products/resolver.h"
#include "reading_index.h"

namespace gpuacct {

/// Sets what the driver says of a workload's devices against what the history makes of them.
class DriverCrossCheck {
 public:
  DriverCrossCheck(const Cluster& cluster, const ReadingIndex& index, const HostTable& hosts);

  /// The record, within `period`, with the product and the slice that its readings name and the history leaves open.
  /// Empty if they add nothing.
  std::vector<Usage> amend(const Usage& usage, Interval period);
  /// Names the workloads for which an invoice, which never looks at readings, takes other GPUs than those read.
  void report(Notes& notes) const;

 private:
  std::optional<Request> amend(const Usage& usage, Interval when, const Share& share, const Readings& readings);

  Symbol cluster_;
  const ReadingIndex& index_;
  Resolver resolver_;
  std::set<std::string> named_;
  std::set<std::string> sliced_;
  std::set<std::string> disputed_;
};

}  // namespace gpuacct
