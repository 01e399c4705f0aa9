#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gpuacct/base/notes.h"
#include "gpuacct/products/resolver.h"
#include "reading_index.h"

namespace gpuacct {

/// Compares the product and slice that the driver reports for a workload with those in the history.
class DriverCrossCheck {
 public:
  DriverCrossCheck(const Cluster& cluster, const ReadingIndex& index, const HostTable& hosts);

  /// The record, within `period`, with the product and the slice that its readings name and the history leaves open.
  /// Empty if they add nothing.
  std::vector<Usage> amend(const Usage& usage, Interval period);
  /// Adds a note on the workloads whose readings show other GPUs than an invoice charges for. Invoices never use
  /// readings.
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
