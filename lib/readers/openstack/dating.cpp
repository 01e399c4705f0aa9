#include "dating.h"

#include <algorithm>
#include <iterator>

#include "gpuacct/base/time.h"

namespace gpuacct::openstack {
namespace {

/// Any cloud can go this long without a change, as over a holiday.
constexpr Seconds short_silence = 14 * day;
/// A cloud with only a few servers can go this long without a change.
constexpr Seconds long_silence = 92 * day;
/// Take the time that the last 30 days with a change span. If changes come at random, a silence of half that time has a
/// chance of about 1 in 100,000.
constexpr std::ptrdiff_t many_days = 30;

}  // namespace

void Dating::add_change(std::optional<Instant> at) {
  if (!at) return;
  days_.insert(at->epoch / day);
  newest_ = std::max(newest_, *at);
}

void Dating::absorb(Dating& other) {
  days_.merge(other.days_);
  newest_ = std::max(newest_, other.newest_);
  add_clock(other.clock_);
}

/// The longest time without a change that the listings' own dates make likely.
Seconds Dating::likely_silence() const {
  if (std::ssize(days_) >= many_days)
    return std::max(short_silence, (*days_.rbegin() - *std::prev(days_.end(), many_days)) * day / 2);
  Seconds longest = 0;
  for (auto each = std::next(days_.begin()); each != days_.end(); ++each)
    longest = std::max(longest, (*each - *std::prev(each)) * day);
  return std::max(long_silence, std::min(2 * longest, 2 * long_silence));
}

Interval Dating::covered(Symbol cluster, const ReadOptions& options, Notes& notes) const {
  const Interval claimed = options.stated_period.value_or(Interval()).clip({.end = options.now});
  const Instant wanted = claimed.clip(options.assumed_period.value_or(Interval())).end;
  if (has_clock()) {
    const Instant made = std::max(clock_, newest_);
    // The listings are saved one after another, so allow an hour.
    if (claimed.end <= made + hour) return claimed;
    if (wanted > made) {
      notes.note({"old-listings", cluster},
                 "{}: the listings were made at {}, so they do not cover the time since then", cluster.str(),
                 rfc3339(made));
    }
    return claimed.clip({.end = made});
  }
  if (options.stated_period) return claimed;
  const bool is_fresh = days_.empty() || options.now - newest_ <= likely_silence();
  const Interval time = is_fresh ? claimed : claimed.clip({.end = newest_ + short_silence});
  if (wanted <= time.end) {
    notes.note(
        {"assumed-coverage", cluster},
        "{}: the listings do not say when they were made, so they are assumed to be complete, deleted servers included",
        cluster.str());
  } else {
    notes.warn({"old-listings", cluster},
               "{}: the newest date in the listings is {}, so they count only until {}; if they are newer, save "
               "'openstack compute service list -f json' with them, or give 'collect' the period that they cover",
               cluster.str(), rfc3339(newest_), rfc3339(time.end));
  }
  return time;
}

}  // namespace gpuacct::openstack
