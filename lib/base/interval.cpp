#include "gpuacct/base/interval.h"

namespace gpuacct {

std::vector<Interval>::const_iterator IntervalSet::first_after(Instant at) const {
  return std::ranges::upper_bound(intervals_, at, {}, &Interval::end);
}

void IntervalSet::add(Interval interval) {
  if (interval.empty()) return;
  const auto first = first_after(interval.start - 1);
  auto last = first;
  for (; last != intervals_.end() && last->start <= interval.end; ++last) {
    interval.widen(*last);
  }
  intervals_.insert(intervals_.erase(first, last), interval);
}

void IntervalSet::add(const IntervalSet& other) {
  for (const Interval interval : other.intervals_) add(interval);
}

Seconds IntervalSet::overlap(Interval interval) const {
  Seconds total = 0;
  for (auto it = first_after(interval.start); it != intervals_.end() && it->start < interval.end; ++it) {
    total += it->clip(interval).length();
  }
  return total;
}

std::vector<Interval> IntervalSet::inside(Interval interval) const {
  std::vector<Interval> parts;
  for (auto it = first_after(interval.start); it != intervals_.end() && it->overlaps(interval); ++it) {
    parts.push_back(it->clip(interval));
  }
  return parts;
}

std::vector<Interval> IntervalSet::outside(Interval interval) const {
  std::vector<Interval> parts;
  for (const Interval taken : inside(interval)) {
    if (interval.start < taken.start) parts.push_back({interval.start, taken.start});
    interval.start = taken.end;
  }
  if (!interval.empty()) parts.push_back(interval);
  return parts;
}

IntervalSet IntervalSet::intersection(const IntervalSet& other) const { return without(without(other)); }

IntervalSet IntervalSet::without(const IntervalSet& other) const {
  IntervalSet rest;
  for (const Interval interval : intervals_) {
    for (const Interval part : other.outside(interval)) rest.intervals_.push_back(part);
  }
  return rest;
}

Interval IntervalSet::extent() const {
  return empty() ? Interval{{}, {}} : Interval{intervals_.front().start, intervals_.back().end};
}

std::vector<Interval> cut_at(Interval whole, std::vector<Instant> cuts) {
  std::ranges::sort(cuts);
  std::vector<Interval> parts;
  for (const Instant cut : cuts) {
    if (cut <= whole.start || cut >= whole.end) continue;
    parts.push_back({whole.start, cut});
    whole.start = cut;
  }
  if (!whole.empty()) parts.push_back(whole);
  return parts;
}

}  // namespace gpuacct
