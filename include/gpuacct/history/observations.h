#pragma once

#include <list>
#include <span>
#include <vector>

#include "gpuacct/model/batch.h"

namespace gpuacct {

/// Some records, and the observations that reported every one of them. There is at least one observation; all are of
/// one kind, oldest first.
struct Report {
  std::span<const Observation* const> by;
  Records records;

  [[nodiscard]] const Observation& first() const { return *by.front(); }
  [[nodiscard]] const Observation& last() const { return *by.back(); }
};

/// The batches of one cluster. A record that did not change from one batch to the next appears only once. The
/// observations that it points to are owned elsewhere.
struct Observations {
  Symbol cluster;
  Platform platform = Platform::kubernetes;
  std::vector<const Observation*> all;  ///< In the order of collection.
  std::vector<Report> reports;
  /// The storage that each report's `by` points into.
  std::list<std::vector<const Observation*>> sequences;

  Observations(Symbol name, Platform of) : cluster(name), platform(of) {}
  /// Moves the records out of `batch`, which must outlive this object.
  explicit Observations(Batch& batch);
  Observations(Observations&&) = default;
  Observations& operator=(Observations&&) = default;
  Observations(const Observations&) = delete;
  Observations& operator=(const Observations&) = delete;
  ~Observations() = default;
};

}  // namespace gpuacct
