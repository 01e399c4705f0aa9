#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>

#include "gpuacct/base/scan.h"
#include "gpuacct/base/time.h"

namespace gpuacct::slurm {

/// `[D-]HH:MM:SS`, `MM:SS` or plain seconds.
Seconds parse_length(std::string_view text);

/// The same, and nothing for an empty cell or INVALID.
inline std::optional<Seconds> parse_elapsed(std::string_view text) {
  if (text == "00:00:00") return 0;  // Nearly every job's Suspended.
  if (text.empty() || text == "INVALID") return std::nullopt;
  return parse_length(text);
}

/// Reads Slurm's times: epoch seconds, or the wall clock of whoever ran the command, with no zone printed.
class Clock {
 public:
  explicit Clock(const TimeZone& zone) : zone_(zone) {}

  /// Nothing for Unknown and None. Two candidates for a time in the hour that repeats.
  std::optional<TimeZone::Candidates> read(std::string_view text) {
    last_shown_.reset();
    const Instant at{text.size() == 10 ? leading_epoch(text) : 0};
    if (at.epoch > 0) return TimeZone::Candidates{at, at};
    return read_unusual(text);
  }

  [[nodiscard]] const TimeZone& zone() const { return zone_; }
  /// The last time that was read, as local seconds since 1970; nothing if it needed no zone.
  [[nodiscard]] std::optional<Seconds> last_shown() const { return last_shown_; }
  /// True once a time has depended on the zone.
  [[nodiscard]] bool used_zone() const { return !offsets_.empty(); }

 private:
  std::optional<TimeZone::Candidates> read_unusual(std::string_view text);

  TimeZone zone_;
  std::optional<Seconds> last_shown_;
  /// By day: its offset from UTC, or nothing if the clocks change in it.
  std::unordered_map<Seconds, std::optional<Seconds>> offsets_;
};

}  // namespace gpuacct::slurm
