#pragma once

#include <list>
#include <span>
#include <vector>

#include "gpuacct/model/batch.h"

namespace gpuacct {

/// Records, with the observations that each reported all of them: one or more of one kind, in their order.
struct Report {
  std::span<const Observation* const> by;
  Records records;

  [[nodiscard]] const Observation& first() const { return *by.front(); }
  [[nodiscard]] const Observation& last() const { return *by.back(); }
};

/// The batches of one cluster, with a record that did not change from one to the next there only once. It refers to
/// observations that are kept elsewhere.
struct Observations {
  Symbol cluster;
  Platform platform = Platform::kubernetes;
  std::vector<const Observation*> all;  ///< In the order of collection.
  std::vector<Report> reports;
  std::list<std::vector<const Observation*>> sequences;  ///< What the reports' `by` are parts of.

  Observations(Symbol name, Platform of) : cluster(name), platform(of) {}
  /// Takes the records out of one batch, which has to last.
  explicit Observations(Batch& batch);
  Observations(Observations&&) = default;
  Observations& operator=(Observations&&) = default;
  Observations(const Observations&) = delete;
  Observations& operator=(const Observations&) = delete;
  ~Observations() = default;
};

}  // namespace gpuacct
