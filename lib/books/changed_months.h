#pragma once

#include <map>
#include <vector>

#include "gpuacct/books/closings.h"
#include "gpuacct/ledger/batches.h"

namespace gpuacct {

/// Tells quickly which closed months new batches and retractions leave as they were, so that those need not be priced.
/// It reconciles the time that the changes touch with and without them, and compares all that pricing would be given.
class ChangedMonths {
 public:
  /// `end` is that of the latest closed month.
  ChangedMonths(const Batches& batches, Seconds gap_tolerance, Instant end)
      : batches_(batches), gap_tolerance_(gap_tolerance), end_(end) {}

  /// False only if the month's history is what it was at the pricing's mark.
  bool may_have_changed(Interval period, const Pricing& pricing);

 private:
  struct Change {
    Past before;
    Past after;
    IntervalSet differences;
  };
  const Change* change_of(ClusterKey cluster, const Pricing& pricing);

  const Batches& batches_;
  Seconds gap_tolerance_;
  Instant end_;
  std::vector<ClusterKey> clusters_;
  std::map<std::tuple<ClusterKey, LedgerMark, BatchId>, std::optional<Change>> changes_;
};

}  // namespace gpuacct
