#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>

#include "gpuacct/base/time.h"

namespace gpuacct::slurm {

/// `[D-]HH:MM:SS`, `MM:SS` or plain seconds; nothing for an empty cell or INVALID.
std::optional<Seconds> parse_elapsed(std::string_view text);

/// Reads Slurm's times: epoch seconds, or the wall clock of whoever ran the command, with no zone printed.
class Clock {
 public:
  explicit Clock(const std::optional<TimeZone>& zone) : zone_(zone ? *zone : TimeZone::of_machine()) {}

  /// Nothing for Unknown and None. Two readings for a time in the hour that repeats.
  std::optional<TimeZone::Readings> read(std::string_view text);

  [[nodiscard]] const TimeZone& zone() const { return zone_; }
  /// True once a time has depended on the zone.
  [[nodiscard]] bool used_zone() const { return !offsets_.empty(); }

 private:
  TimeZone zone_;
  /// By day: its offset from UTC, or nothing if the clocks change in it.
  std::unordered_map<Seconds, std::optional<Seconds>> offsets_;
};

}  // namespace gpuacct::slurm
