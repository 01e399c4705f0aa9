#pragma once

#include <map>
#include <set>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "gpuacct/model/cluster.h"

namespace gpuacct {

using Readings = std::vector<const Reading*>;
using Peaks = std::vector<const Peak*>;

/// Calls `visit(when, value)` for each slot that has samples.
template <typename Visit>
void each_slot(const Reading& reading, const Visit& visit) {
  for (std::size_t slot = 0; slot < reading.slots.size(); ++slot) {
    if (!reading.slots.at(slot).empty()) visit(reading.when(slot), std::int64_t{reading.slots.at(slot).value});
  }
}

/// A cluster's readings by workload.
class ReadingIndex {
 public:
  using Key = std::pair<Symbol, std::string_view>;  ///< The project, which may be empty, and the workload.

  ReadingIndex(const Cluster& cluster, Interval period);

  [[nodiscard]] const std::map<Key, Readings>& all() const { return readings_; }
  /// Readings that name no project are those of any workload of that name.
  [[nodiscard]] Readings readings(Symbol project, std::string_view workload) const;
  [[nodiscard]] Peaks peaks(Symbol project, std::string_view workload) const;
  /// True if the input says that others used the reading's device, or if their readings show it.
  [[nodiscard]] bool is_shared(const Reading& reading) const;

 private:
  void find_shared();

  std::map<Key, Readings> readings_;
  std::map<Key, Peaks> peaks_;
  std::set<std::pair<Key, Symbol>> shared_;  ///< With the device.
};

}  // namespace gpuacct
