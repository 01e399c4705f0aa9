#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "gpuacct/history/observations.h"

namespace gpuacct::history {

/// A record, and the report that it came from.
template <typename Record>
struct Reported {
  Record record;
  const Report* report = nullptr;
};

using State = Reported<MachineState>;

/// True if the last observation of `listing` is one of those that reported `other`.
inline bool came_with(const Report& listing, const Report& other) {
  const Observation* const* const place = &listing.by.back();
  return std::less_equal()(other.by.data(), place) && std::less_equal()(place, &other.by.back());
}

/// All that the listings say of one machine.
struct Listings {
  std::vector<State> states;
  std::vector<Reported<Run>> runs;
  std::vector<Reported<MachineChange>> changes;

  /// The state from the newest listing. Events are only ever added, so the listing with the latest event is the newest,
  /// whenever it was collected.
  [[nodiscard]] const State& latest() const {
    return *std::ranges::max_element(states, {}, [](const State& state) {
      return std::tuple(state.record.last_event, state.report->last().order());
    });
  }
};

}  // namespace gpuacct::history
