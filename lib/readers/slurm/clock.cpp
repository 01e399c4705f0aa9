#include "clock.h"

#include <utility>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"

namespace gpuacct::slurm {

Seconds parse_length(std::string_view text) {
  Seconds days = 0;
  Seconds clock = 0;
  Seconds number = 0;
  bool valid = !text.empty() && text.size() < 18 && is_digit(text.front()) && is_digit(text.back());
  for (const char c : text.substr(0, 18)) {
    if (is_digit(c)) {
      number = number * 10 + (c - '0');
    } else if (c == ':' && clock < day) {
      clock = (clock + std::exchange(number, 0)) * 60;
    } else if (c == '-' && days == 0 && clock == 0 && number < day) {
      days = std::exchange(number, 0);
    } else {
      valid = false;
    }
    if (!valid || number > distant_future.epoch)
      fail("{} is not a length of time; expected [D-]HH:MM:SS or seconds", quote(text));
  }
  return days * day + clock + number;
}

std::optional<TimeZone::Candidates> Clock::read_unusual(std::string_view text) {
  const auto certain = [](Seconds epoch) { return TimeZone::Candidates{{epoch}, {epoch}}; };
  // Nine or ten digits, so that 20250331 is not taken for a day in 1970.
  const Seconds epoch = text.size() == 9 ? to_integer(text).value_or(0) : 0;
  if (epoch > 0) return certain(epoch);
  if (text.empty() || text == "Unknown" || text == "None" || text == "N/A" || text == "0") return std::nullopt;
  const auto stamp = text.size() >= 19 ? parse_timestamp(text) : std::nullopt;
  if (!stamp) fail("{} is not a time that can be read; run the command with SLURM_TIME_FORMAT=%s", quote(text));
  const Seconds local = stamp->local.seconds;
  if (stamp->offset) return certain(local - *stamp->offset);
  last_shown_ = local;

  const auto [entry, is_new] = offsets_.try_emplace(local / day);
  if (is_new) {
    const Seconds midnight = local / day * day;
    const Instant first = zone_.candidates({midnight - hour}).earlier;
    if (zone_.candidates({midnight + day + hour}).later - first == day + 2 * hour)
      entry->second = midnight - hour - first.epoch;
  }
  if (const auto offset = entry->second) return certain(local - *offset);
  const TimeZone::Candidates candidates = zone_.candidates(stamp->local);
  if (candidates.skipped) {
    fail("the clocks in {} skipped the time {}, so the output is from another zone; name it with --input-timezone",
         zone_.name(), text);
  }
  return candidates;
}

}  // namespace gpuacct::slurm
