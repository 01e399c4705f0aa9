#include "gpuacct/base/time.h"

#include <cctz/civil_time.h>
#include <cctz/time_zone.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ctime>
#include <utility>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

using Point = cctz::time_point<cctz::seconds>;

constexpr std::array<std::pair<char, Seconds>, 4> duration_units{{{'d', day}, {'h', hour}, {'m', minute}, {'s', 1}}};

Point to_point(Instant at) { return Point(cctz::seconds(at.epoch)); }
Instant from_point(Point point) { return {point.time_since_epoch().count()}; }

/// cctz accepts such a field, but 2025-10-1 may be 2025-10-15 cut short, and 12:3 may be 12:30.
bool has_field_of_one_digit(std::string_view text) {
  for (std::size_t at = 1; at < text.size(); ++at) {
    const bool begins_field = is_digit(text[at]) && !is_digit(text[at - 1]) && text[at - 1] != '.';
    if (begins_field && (at + 1 == text.size() || !is_digit(text[at + 1]))) return true;
  }
  return false;
}

std::optional<Timestamp> parse_with_cctz(std::string_view text) {
  static const std::array<std::string, 5> layouts{"%E4Y-%m-%dT%H:%M:%E*S %Ez", "%E4Y-%m-%dT%H:%M:%E*S", "%E4Y-%m-%d",
                                                  "%E4Y-%m-%dT%H:%M %Ez", "%E4Y-%m-%dT%H:%M"};
  if (has_field_of_one_digit(text)) return std::nullopt;
  std::string iso = replace_all(upper(text), "UTC", "Z");
  if (iso.size() > 10 && iso[10] == ' ') iso[10] = 'T';
  // ISO 8601 allows 24:00 for the end of a day, and cctz does not.
  const bool ends_day = contains(iso, "T24:00") && (!contains(iso, "T24:00:") || contains(iso, "T24:00:00"));
  if (ends_day) iso = replace_all(iso, "T24", "T00");
  for (const std::string& layout : layouts) {
    Point point;
    if (!cctz::parse(layout, iso, cctz::utc_time_zone(), &point)) continue;
    return Timestamp{{from_point(point).epoch + (ends_day ? day : 0)},
                     layout.ends_with('z') ? std::optional<Seconds>(0) : std::nullopt};
  }
  return std::nullopt;
}

/// Only `2025-10-14T12:00:00`, with or without a `Z`, as Slurm and Kubernetes print it millions of times.
/// share/doc/performance.md has the gain over cctz.
std::optional<Timestamp> parse_usual_spelling(std::string_view text) {
  const bool is_utc = strip_suffix(text, "Z");
  const auto fits = [](char c, char wanted) { return wanted == '0' ? is_digit(c) : c == wanted; };
  if (!std::ranges::equal(text, std::string_view("0000-00-00T00:00:00"), fits)) return std::nullopt;
  const auto two = [&](std::size_t at) { return (text[at] - '0') * 10 + (text[at + 1] - '0'); };
  const auto date = local_date(two(0) * 100 + two(2), two(5), two(8));
  if (!date || two(11) > 23 || two(14) > 59 || two(17) > 59) return std::nullopt;
  return Timestamp{{date->seconds + two(11) * hour + two(14) * minute + two(17)},
                   is_utc ? std::optional<Seconds>(0) : std::nullopt};
}

/// TZ may be a POSIX rule such as `JST-9`, which the C library reads and cctz does not. Nothing if it has summer time.
std::optional<Seconds> offset_of_rule(const std::string& rule) {
  if (!is_digit(rule.back()) || contains(rule, "/")) return std::nullopt;
  static const std::optional<Seconds> offset = [] {
    tzset();
    return daylight == 0 ? std::optional<Seconds>(-timezone) : std::nullopt;
  }();
  return offset;
}

}  // namespace

std::optional<LocalTime> local_date(int year, int month, int day_of_month) {
  if (year < 1 || year > 9999 || month < 1 || month > 12 || day_of_month < 1 || day_of_month > 31) return std::nullopt;
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day_of_month;
  if (!date.ok()) return std::nullopt;
  return LocalTime{std::chrono::sys_days(date).time_since_epoch().count() * day};
}

std::optional<Timestamp> parse_timestamp(std::string_view text) {
  if (const auto stamp = parse_usual_spelling(text)) return stamp;
  const auto stamp = parse_with_cctz(text);
  return stamp && stamp->local.seconds >= local_date(1, 1, 1)->seconds ? stamp : std::nullopt;
}

struct TimeZone::Rules {
  cctz::time_zone zone;
  std::string name;
  bool unknown = false;  ///< TZ names it, and it cannot be loaded. That matters only once a time is read in it.
};

TimeZone::TimeZone(std::shared_ptr<const Rules> rules) : rules_(std::move(rules)) {}

TimeZone::TimeZone() {
  static const auto utc = std::make_shared<const Rules>(Rules{cctz::utc_time_zone(), "UTC"});
  rules_ = utc;
}

TimeZone TimeZone::named(std::string_view name) {
  if (upper(name) == "UTC") return {};
  Rules rules{{}, std::string(name)};
  if (name.empty() || name.starts_with('/') || contains(name, "..") || !cctz::load_time_zone(rules.name, &rules.zone)) {
    fail("unknown time zone {}; expected a name such as UTC or America/New_York", quote(name));
  }
  return TimeZone(std::make_shared<const Rules>(std::move(rules)));
}

TimeZone TimeZone::of_machine() {
  const cctz::time_zone zone = cctz::local_time_zone();
  const char* const variable = std::getenv("TZ");  // NOLINT(concurrency-mt-unsafe): nothing sets the environment.
  const std::string rule = variable != nullptr ? variable : "";
  // cctz falls back to UTC in silence.
  if (zone == cctz::utc_time_zone() && !rule.empty() && !rule.ends_with("UTC") && !rule.ends_with("/localtime")) {
    const auto offset = offset_of_rule(rule);
    return TimeZone(
        std::make_shared<const Rules>(Rules{cctz::fixed_time_zone(cctz::seconds(offset.value_or(0))), rule, !offset}));
  }
  const std::string name = zone.name();
  const bool is_path = name.starts_with('/');
  return TimeZone(std::make_shared<const Rules>(Rules{zone, is_path ? cctz::format("%Z", Point(), zone) : name}));
}

const std::string& TimeZone::name() const { return rules_->name; }

TimeZone::Candidates TimeZone::candidates(LocalTime time) const {
  if (rules_->unknown)
    fail("its times carry no zone, and TZ is {}, which is no zone's name; give --input-timezone", quote(rules_->name));
  const auto found = rules_->zone.lookup(cctz::civil_second(1970, 1, 1, 0, 0, 0) + time.seconds);
  if (found.kind == cctz::time_zone::civil_lookup::SKIPPED) {
    return {from_point(found.trans), from_point(found.trans), true};
  }
  return {from_point(found.pre), from_point(found.post), false};
}

Instant TimeZone::instant(const Timestamp& stamp) const {
  return stamp.offset ? Instant{stamp.local.seconds - *stamp.offset} : candidates(stamp.local).earlier;
}

std::string TimeZone::format(Instant at, const std::string& layout) const {
  return cctz::format(layout, to_point(at), rules_->zone);
}

Interval TimeZone::day_of(Instant at) const {
  const cctz::civil_day today(cctz::convert(to_point(at), rules_->zone));
  return {from_point(cctz::convert(today, rules_->zone)), from_point(cctz::convert(today + 1, rules_->zone))};
}

Interval TimeZone::month_of(Instant at) const {
  const cctz::civil_month month(cctz::convert(to_point(at), rules_->zone));
  return {from_point(cctz::convert(month, rules_->zone)), from_point(cctz::convert(month + 1, rules_->zone))};
}

Instant parse_instant(std::string_view text, const TimeZone& zone) {
  const auto stamp = parse_timestamp(text);
  if (!stamp) fail("{} is not a date; expected 2025-10-14 or 2025-10-14T12:00:00Z", quote(text));
  return zone.instant(*stamp);
}

Interval parse_month(std::string_view text, const TimeZone& zone) {
  const auto stamp = parse_timestamp(std::string(text) + "-15");
  if (!stamp || text.size() != 7) fail("{} is not a month; expected a year and a month, such as 2025-10", quote(text));
  return zone.month_of(zone.instant(*stamp));
}

Seconds parse_duration(std::string_view text) {
  if (text == "0") return 0;
  Seconds total = 0;
  std::string_view rest = trim(text);
  do {
    const std::size_t digits = rest.find_first_not_of("0123456789");
    const char letter = digits < rest.size() && digits > 0 && digits < 10 ? rest[digits] : '\0';
    const auto* unit = std::ranges::find(duration_units, letter, &std::pair<char, Seconds>::first);
    if (unit == duration_units.end() && letter != 'w') {
      fail("{} is not a length of time; expected a number and a unit, such as 90s, 15m, 24h or 7d", quote(text));
    }
    total += to_integer(rest.substr(0, digits)).value_or(0) * (letter == 'w' ? 7 * day : unit->second);
    if (total > distant_future.epoch) fail("{} is too long a time", quote(text));
    rest = trim(rest.substr(digits + 1));
  } while (!rest.empty());
  return total;
}

std::string rfc3339(Instant at) { return TimeZone().format(at, "%E4Y-%m-%dT%H:%M:%SZ"); }

std::string to_string(Interval interval) { return rfc3339(interval.start) + " until " + rfc3339(interval.end); }

std::string describe_duration(Seconds length) {
  std::vector<std::string> parts;
  int places = 0;
  for (const auto& [letter, size] : duration_units) {
    if ((places > 0 || length >= size) && ++places > 2) break;
    if (length >= size) parts.push_back(fmt::format("{}{}", length / size, letter));
    length %= size;
  }
  return parts.empty() ? "0s" : join(parts, " ");
}

}  // namespace gpuacct
