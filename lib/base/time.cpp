#include "gpuacct/base/time.h"

#include <cctz/civil_time.h>
#include <cctz/time_zone.h>

#include <array>
#include <cstdlib>
#include <utility>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

using Point = cctz::time_point<cctz::seconds>;

constexpr std::array<std::pair<char, Seconds>, 4> duration_units{{{'d', day}, {'h', hour}, {'m', minute}, {'s', 1}}};

Point to_point(Instant at) { return Point(cctz::seconds(at.epoch)); }
Instant from_point(Point point) { return {point.time_since_epoch().count()}; }

/// Takes exactly `width` digits; -1 if they are not there.
int take_digits(std::string_view& text, std::size_t width) {
  if (text.size() < width) return -1;
  int value = 0;
  for (const char c : text.substr(0, width)) {
    if (!is_digit(c)) return -1;
    value = value * 10 + (c - '0');
  }
  text.remove_prefix(width);
  return value;
}

bool take(std::string_view& text, char c) {
  if (text.empty() || text.front() != c) return false;
  text.remove_prefix(1);
  return true;
}

std::optional<Seconds> take_clock(std::string_view& text) {
  const int hours = take_digits(text, 2);
  const int minutes = take(text, ':') ? take_digits(text, 2) : -1;
  const int seconds = take(text, ':') ? take_digits(text, 2) : 0;
  if (take(text, '.')) text.remove_prefix(std::min(text.size(), text.find_first_not_of("0123456789")));
  const Seconds clock = hours * hour + minutes * minute + seconds;
  if (hours < 0 || minutes < 0 || minutes > 59 || seconds < 0 || seconds > 60 || clock > day) return std::nullopt;
  return clock;
}

std::optional<Seconds> parse_offset(std::string_view text) {
  take(text, ' ');
  if (text == "Z" || text == "z" || text == "UTC") return 0;
  const bool west = take(text, '-');
  if (!west && !take(text, '+')) return std::nullopt;
  const int hours = take_digits(text, 2);
  const int minutes = take(text, ':') || !text.empty() ? take_digits(text, 2) : 0;
  if (hours < 0 || hours > 23 || minutes < 0 || minutes > 59 || !text.empty()) return std::nullopt;
  return (hours * hour + minutes * minute) * (west ? -1 : 1);
}

/// The offset in a POSIX rule without summer time. `JST-9` is nine hours east.
std::optional<Seconds> posix_offset(std::string_view rule) {
  const std::size_t name = rule.starts_with('<') ? rule.find('>') + 1 : rule.find_first_of("+-0123456789");
  if (name < 3 || name >= rule.size() || rule[name - 1] == '/') return std::nullopt;
  rule.remove_prefix(name);
  const bool east = take(rule, '-');
  if (!east) take(rule, '+');
  const auto offset = parse_offset(fmt::format("+{}{}", before(rule, ":").size() == 1 ? "0" : "", rule));
  return offset ? std::optional(east ? *offset : -*offset) : std::nullopt;
}

}  // namespace

std::optional<LocalTime> local_date(int year, int month, int day_of_month) {
  if (year < 1 || year > 9999 || month < 1 || month > 12 || day_of_month < 1 || day_of_month > 31) return std::nullopt;
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day_of_month;
  if (!date.ok()) return std::nullopt;
  return LocalTime{std::chrono::sys_days(date).time_since_epoch().count() * day};
}

std::optional<Timestamp> parse_timestamp(std::string_view text) {
  const int year = take_digits(text, 4);
  const int month = take(text, '-') ? take_digits(text, 2) : -1;
  const auto date = local_date(year, month, take(text, '-') ? take_digits(text, 2) : -1);
  if (!date) return std::nullopt;
  Timestamp stamp{.local = *date, .offset = std::nullopt};
  if (text.empty()) return stamp;
  const auto clock = take(text, 'T') || take(text, ' ') || take(text, 't') ? take_clock(text) : std::nullopt;
  if (!clock) return std::nullopt;
  stamp.local.seconds += *clock;
  if (text.empty()) return stamp;
  stamp.offset = parse_offset(text);
  return stamp.offset ? std::optional(stamp) : std::nullopt;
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
    const auto offset = posix_offset(rule);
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
