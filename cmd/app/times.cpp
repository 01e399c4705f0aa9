#include "app/times.h"

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"

namespace gpuacct::cmd {
namespace {

/// `7 days` as `7d`.
std::string with_short_units(std::string text) {
  for (const std::string_view unit : {"week", "day", "hour", "minute", "second"}) {
    for (const char* const ending : {"s", ""})
      text = replace_all(text, fmt::format("{}{}", unit, ending), unit.substr(0, 1));
  }
  return replace_all(text, " ", "");
}

std::optional<Seconds> length_of(std::string_view text) {
  try {
    return parse_duration(with_short_units(std::string(text)));
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

Instant parse_typed_time(std::string_view text, Instant now, const TimeZone& zone) {
  if (const auto stamp = parse_timestamp(text)) return zone.instant(*stamp);
  const std::string word = lower(text);
  const Instant today = zone.day_of(now).start;
  if (word == "now") return now;
  if (word == "today") return today;
  if (word == "yesterday") return zone.day_of(today - 1).start;
  std::string_view length = word;
  if (!strip_prefix(length, "now-")) strip_suffix(length, " ago");
  // 1M may well mean a month.
  if (const auto ago = text.ends_with('M') ? std::nullopt : length_of(length)) return now - *ago;
  fail("{} is not a date; expected 2025-10-14, 2025-10-14T12:00:00Z, today, yesterday, or a time ago such as 7d",
       quote(text));
}

}  // namespace gpuacct::cmd
