#pragma once

#include <optional>
#include <set>
#include <string>

#include "gpuacct/readers/reader.h"

namespace gpuacct::openstack {

/// Estimates when saved listings were made. A list of servers does not say, so the dates in it are used.
class Dating {
 public:
  /// Records that something happened to a server at this time.
  void add_change(std::optional<Instant> at);
  /// Records the cloud's own clock, from a listing that shows it.
  void add_clock(Instant at) { clock_ = std::max(clock_, at); }
  void absorb(Dating& other);

  /// The time for which the listings are complete. Adds a note if that is a guess, or if it ends before the period
  /// does.
  [[nodiscard]] Interval covered(Symbol cluster, const ReadOptions& options, Notes& notes) const;
  /// When the listings were made by the cloud's own clock; `now` if that clock is missing or older than they are.
  [[nodiscard]] Instant made(Instant now) const { return has_clock() ? std::min(now, clock_) : now; }

 private:
  [[nodiscard]] bool has_clock() const { return clock_ != distant_past && clock_ + day >= newest_; }
  [[nodiscard]] Seconds likely_silence() const;

  std::set<std::int64_t> days_;  ///< The days with a change, counted from 1970.
  Instant newest_ = distant_past;
  Instant clock_ = distant_past;
};

}  // namespace gpuacct::openstack
