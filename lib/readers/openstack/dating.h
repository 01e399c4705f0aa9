#pragma once

#include <optional>
#include <set>
#include <string>

#include "gpuacct/readers/reader.h"

namespace gpuacct::openstack {

/// When saved listings were made. Those of servers do not say, so it is told from the dates that are in them.
class Dating {
 public:
  /// Something happened to a server then.
  void add_change(std::optional<Instant> at);
  /// The cloud's own clock, at the time of a listing that shows it.
  void add_clock(Instant at) { clock_ = std::max(clock_, at); }
  void absorb(Dating& other);

  /// The time for which the listings are complete. `notes` says why, unless the operator or the cloud has told it.
  [[nodiscard]] Interval covered(Symbol cluster, const ReadOptions& options, Notes& notes) const;
  /// The cloud's clock if it is of these listings, or else `now`.
  [[nodiscard]] Instant made(Instant now) const { return has_clock() ? std::min(now, clock_) : now; }

 private:
  [[nodiscard]] bool has_clock() const { return clock_ != distant_past && clock_ + day >= newest_; }
  [[nodiscard]] Seconds likely_silence() const;

  std::set<std::int64_t> days_;  ///< Those with a change, since 1970.
  Instant newest_ = distant_past;
  Instant clock_ = distant_past;
};

}  // namespace gpuacct::openstack
