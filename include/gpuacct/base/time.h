#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "gpuacct/base/interval.h"

namespace gpuacct {

/// What a wall clock shows, in no zone: seconds since its own 1970-01-01T00:00:00.
struct LocalTime {
  Seconds seconds = 0;
};

/// A date with an optional time. If it was written with an offset from UTC, `local` is in UTC and `offset` is 0.
struct Timestamp {
  LocalTime local;
  std::optional<Seconds> offset;
};

/// ISO 8601: `2025-10-14`, `2025-10-14T12:00`, `2025-10-14 12:00:00.5Z`, `2025-10-14T12:00:00-07:00`.
std::optional<Timestamp> parse_timestamp(std::string_view text);
/// Nothing for a day that the calendar does not have.
std::optional<LocalTime> local_date(int year, int month, int day_of_month);

class TimeZone {
 public:
  /// The instants at which a wall clock showed some time: two in the hour that repeats, else one.
  struct Candidates {
    Instant earlier;
    Instant later;
    bool skipped = false;  ///< The clocks jumped over it; both instants are that of the jump.
  };

  /// UTC.
  TimeZone();
  /// A name of the tz database, such as America/New_York.
  static TimeZone named(std::string_view name);
  static TimeZone of_machine();

  [[nodiscard]] const std::string& name() const;
  [[nodiscard]] Candidates candidates(LocalTime time) const;
  /// The timestamp's own offset decides if it has one, else the earlier reading in this zone.
  [[nodiscard]] Instant instant(const Timestamp& stamp) const;
  /// With a strftime layout.
  [[nodiscard]] std::string format(Instant at, const std::string& layout) const;
  [[nodiscard]] std::string date(Instant at) const { return format(at, "%Y-%m-%d"); }

  [[nodiscard]] Interval day_of(Instant at) const;
  [[nodiscard]] Interval month_of(Instant at) const;

 private:
  struct Rules;
  explicit TimeZone(std::shared_ptr<const Rules> rules);
  std::shared_ptr<const Rules> rules_;
};

/// An ISO 8601 date or time, read in `zone` unless it has an offset.
Instant parse_instant(std::string_view text, const TimeZone& zone = {});
/// `2025-10`.
Interval parse_month(std::string_view text, const TimeZone& zone);
/// `90s`, `15m`, `1h30m`, `7d`, `2w`, or `0`.
Seconds parse_duration(std::string_view text);

/// `2025-10-01T00:00:00Z`.
std::string rfc3339(Instant at);
/// `2025-10-01T00:00:00Z until 2025-10-02T00:00:00Z`.
std::string to_string(Interval interval);
/// The two largest units: `3d 4h`, `15m`.
std::string describe_duration(Seconds length);

}  // namespace gpuacct
