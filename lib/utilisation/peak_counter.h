#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

#include "gpuacct/base/interval.h"

namespace gpuacct {

/// Finds the highest total of overlapping intervals.
class PeakCounter {
 public:
  void add(Interval when, std::int64_t weight = 1) {
    changes_[when.start] += weight;
    changes_[when.end] -= weight;
  }
  [[nodiscard]] bool empty() const { return changes_.empty(); }
  [[nodiscard]] std::int64_t peak() const {
    std::int64_t most = 0;
    std::int64_t count = 0;
    for (const auto& [at, change] : changes_) most = std::max(most, count += change);
    return most;
  }

 private:
  std::map<Instant, std::int64_t> changes_;
};

}  // namespace gpuacct
