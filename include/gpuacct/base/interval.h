#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <vector>

#include "gpuacct/base/fraction.h"

namespace gpuacct {

using Seconds = std::int64_t;
constexpr Seconds minute = 60;
constexpr Seconds hour = 60 * minute;
constexpr Seconds day = 24 * hour;

/// A moment, in whole seconds since 1970 in UTC.
struct Instant {
  Seconds epoch = 0;

  friend auto operator<=>(Instant, Instant) = default;
  friend constexpr Instant operator+(Instant at, Seconds length) { return {at.epoch + length}; }
  friend constexpr Instant operator-(Instant at, Seconds length) { return {at.epoch - length}; }
  friend constexpr Seconds operator-(Instant left, Instant right) { return left.epoch - right.epoch; }
};

/// The ends of an interval that has none: years 1 and 10000.
constexpr Instant distant_past{-62135596800};
constexpr Instant distant_future{253402300800};

/// Half-open, so a job that ends at midnight on the 1st belongs to one month only. By default, all time.
struct Interval {
  Instant start = distant_past;
  Instant end = distant_future;

  [[nodiscard]] bool empty() const { return end <= start; }
  [[nodiscard]] Seconds length() const { return empty() ? 0 : end - start; }
  [[nodiscard]] bool contains(Instant at) const { return start <= at && at < end; }
  [[nodiscard]] Interval clip(Interval other) const { return {std::max(start, other.start), std::min(end, other.end)}; }
  [[nodiscard]] bool overlaps(Interval other) const { return !clip(other).empty(); }
  /// Moves each end outwards as far as the other's.
  void widen(Interval other) { *this = {std::min(start, other.start), std::max(end, other.end)}; }
  friend auto operator<=>(const Interval&, const Interval&) = default;
};

/// Widened by any interval, it becomes that one.
constexpr Interval no_time{distant_future, distant_past};

inline Fraction to_hours(const Fraction& seconds) { return seconds / hour; }

/// A union of intervals, kept sorted, apart and non-empty.
class IntervalSet {
 public:
  IntervalSet() = default;
  explicit IntervalSet(Interval interval) { add(interval); }

  void add(Interval interval);
  void add(const IntervalSet& other);

  [[nodiscard]] bool empty() const { return intervals_.empty(); }
  [[nodiscard]] const std::vector<Interval>& intervals() const { return intervals_; }
  [[nodiscard]] bool contains(Instant at) const { return overlap({at, at + 1}) > 0; }
  /// How much of `interval` is in the set.
  [[nodiscard]] Seconds overlap(Interval interval) const;
  /// The parts of `interval` that are in the set, and those that are not.
  [[nodiscard]] std::vector<Interval> inside(Interval interval) const;
  [[nodiscard]] std::vector<Interval> outside(Interval interval) const;
  [[nodiscard]] IntervalSet intersection(const IntervalSet& other) const;
  [[nodiscard]] IntervalSet without(const IntervalSet& other) const;
  /// From the first instant to the last; empty for an empty set.
  [[nodiscard]] Interval extent() const;

  friend bool operator==(const IntervalSet&, const IntervalSet&) = default;

 private:
  [[nodiscard]] std::vector<Interval>::const_iterator first_after(Instant at) const;

  std::vector<Interval> intervals_;
};

/// The stretches of `whole` between the `cuts` that fall inside it, in order.
std::vector<Interval> cut_at(Interval whole, std::vector<Instant> cuts);

}  // namespace gpuacct
