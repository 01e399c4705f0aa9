#include "spelling.h"

#include <algorithm>
#include <array>
#include <utility>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// `1,803`: the mark could separate thousands as well as decimals.
bool could_group(std::string_view text, char mark) {
  const std::size_t at = text.find(mark);
  return at >= 1 && at <= 3 && text.size() == at + 4 && text.front() != '0';
}

/// The digits without their marks between thousands; nothing if the marks stand anywhere else.
std::optional<std::string> ungrouped(std::string_view whole) {
  const std::size_t first = whole.find_first_of(",. '");
  if (first == npos) return std::string(whole);
  const auto groups = split(whole, whole[first]);
  const auto is_group = [](std::string_view group) { return group.size() == 3 && all_digits(group); };
  const bool regular = first >= 1 && first <= 3 && std::all_of(groups.begin() + 1, groups.end(), is_group);
  return regular ? std::optional(join(groups, "")) : std::nullopt;
}

/// Where the decimals begin. A mark that appears twice separates thousands.
std::size_t find_decimal_mark(std::string_view text) {
  const std::size_t last = text.find_last_of(".,");
  return last != npos && text.find(text[last]) == last ? last : npos;
}

/// A sign or a code, not `/hr` or a word.
bool could_be_currency(std::string_view text) {
  return text.find_first_of("/ ~<>") == npos && std::ranges::count_if(text, is_letter) <= 3 &&
         !contains(text, "\u2212");
}

int month_named(std::string_view word) {
  constexpr std::array<std::string_view, 12> months{"january",   "february", "march",    "april",
                                                    "may",       "june",     "july",     "august",
                                                    "september", "october",  "november", "december"};
  const auto* found = std::ranges::find_if(months, [&](std::string_view month) { return month.starts_with(word); });
  return word.size() < 3 || found == months.end() ? 0 : static_cast<int>(found - months.begin()) + 1;
}

int small_number(std::string_view text) {
  return all_digits(text) && text.size() <= 4 ? static_cast<int>(to_integer(text).value_or(0)) : -1;
}

/// A date's three parts as written, and whatever follows them.
struct Written {
  std::array<std::string, 3> parts;
  std::string clock;
  bool dotted = false;
};

Written take_apart(std::string_view date) {
  const std::string folded = lower(date);
  std::string_view text = folded;
  Written written{.dotted = before(text, " ").find_first_of("/-") == npos && contains(before(text, " "), ".")};
  for (std::string& part : written.parts) {
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(" ,./-")));
    const bool digits = !text.empty() && is_digit(text.front());
    while (!text.empty() && (digits ? is_digit(text.front()) : is_letter(text.front()))) {
      part += text.front();
      text.remove_prefix(1);
    }
  }
  written.clock = trim(text.substr(std::min(text.size(), text.find_first_not_of(" ,t"))));
  return written;
}

/// `9:30`, `09:30:00 pm`, `12:00z`, as ISO 8601 writes it.
std::string iso_clock(std::string_view clock) {
  const bool afternoon = strip_suffix(clock, "pm");
  const bool half_day = afternoon || strip_suffix(clock, "am");
  int hours = small_number(before(clock, ":"));
  if (half_day) hours = hours < 1 || hours > 12 ? -1 : hours % 12 + (afternoon ? 12 : 0);
  return fmt::format("T{:02}:{}", hours, upper(trim(after(clock, ":"))));
}

}  // namespace

std::string_view take_currency(std::string_view& amount) {
  const std::size_t first = amount.find_first_of("0123456789.,-+");
  const std::size_t last = amount.find_last_of("0123456789.");
  if (first == npos || last == npos || last < first) return {};
  const std::string_view leading = trim(amount.substr(0, first));
  const std::string_view trailing = trim(amount.substr(last + 1));
  if ((!leading.empty() && !trailing.empty()) || !could_be_currency(leading) || !could_be_currency(trailing)) return {};
  amount = amount.substr(first, last + 1 - first);
  return leading.empty() ? trailing : leading;
}

void Spelling::saw_number(std::string_view text) {
  english_sign_ = english_sign_ || text.starts_with('$') || text.starts_with("\u00a3");
  take_currency(text);
  const std::size_t at = find_decimal_mark(text);
  if (const std::string_view whole = text.substr(0, at); ungrouped(whole)) {
    comma_groups_ = comma_groups_ || contains(whole, ",");
    point_groups_ = point_groups_ || contains(whole, ".");
  }
  if (at == npos) return;
  if (text[at] == '.' && !could_group(text, '.')) decimal_point_ = true;
  if (text[at] == ',' && !could_group(text, ',')) decimal_comma_ = true;
}

std::optional<char> Spelling::decimal_mark() const {
  const bool point = decimal_point_ || comma_groups_;
  const bool comma = decimal_comma_ || point_groups_;
  if (point || comma) return point == comma ? std::nullopt : std::optional(point ? '.' : ',');
  return semicolons_ && !english_sign_ ? ',' : '.';
}

Fraction Spelling::number(std::string_view text) const {
  std::size_t at = find_decimal_mark(text);
  if (at != npos && could_group(text, text[at]) && decimal_mark() != text[at]) {
    // The mark separates thousands only if the file has other numbers where it clearly does.
    if (!decimal_mark() || !(text[at] == ',' ? comma_groups_ : point_groups_)) {
      // A fourth decimal shows that the point is a decimal point.
      fail(
          "{0} could be {1}.{2}{3} or {1}{2}, and the rest of the file does not settle it; write it in one of those "
          "ways",
          quote(text), text.substr(0, at), text.substr(at + 1), text[at] == '.' ? "0" : "");
    }
    at = npos;
  }
  const auto whole = ungrouped(replace_all(text.substr(0, at), "\u2019", "'"));
  const auto value =
      whole ? Fraction::parse(*whole + (at == npos ? "" : "." + std::string(text.substr(at + 1)))) : std::nullopt;
  if (!value) fail("{} is not a number; expected one such as 2.078", quote(text));
  return *value;
}

void Spelling::saw_date(std::string_view text) {
  const auto [parts, clock, dotted] = take_apart(text);
  if (parts[0].size() > 2 || small_number(parts[0]) < 0 || small_number(parts[1]) < 0) return;
  day_first_ = day_first_ || small_number(parts[0]) > 12;
  month_first_ = month_first_ || small_number(parts[1]) > 12;
}

Timestamp Spelling::date(std::string_view text) const {
  if (const auto stamp = parse_timestamp(text)) return *stamp;
  if (const std::string_view days = text.substr(0, text.find_first_of(".,")); days.size() == 5 && all_digits(days))
    fail("{} is a spreadsheet's serial number; format the column as YYYY-MM-DD and save the file again", quote(text));
  auto [parts, clock, dotted] = take_apart(text);
  if (parts[0].size() != 4 && parts[2].size() == 2 && all_digits(parts[2]))
    fail("{} needs a year of four digits; write it as YYYY-MM-DD", quote(text));
  int first = small_number(parts[0]);
  int second = small_number(parts[1]);
  std::string year = parts[2];
  if (parts[0].size() == 4 && first > 0) {
    year = parts[0];
    first = small_number(parts[2]);
  } else if (first < 0) {
    first = std::exchange(second, month_named(parts[0]));
  } else if (second < 0) {
    second = month_named(parts[1]);
  } else if (day_first_ && month_first_) {
    fail("the file has dates that begin with the day and others that begin with the month; write them as YYYY-MM-DD");
  } else if (first != second && !day_first_ && !month_first_ && !dotted && year.size() == 4) {
    fail(
        "{} could begin with the day or the month, and the rest of the file does not settle it; write it as YYYY-MM-DD",
        quote(text));
  } else if (month_first_) {
    std::swap(first, second);
  }
  // Now `first` is the day and `second` the month.
  const auto stamp =
      parse_timestamp(fmt::format("{}-{:02}-{:02}{}", year, second, first, clock.empty() ? "" : iso_clock(clock)));
  if (!stamp) fail("{} is not a date; expected 2025-10-14 or 2025-10-14T12:00:00Z", quote(text));
  return *stamp;
}

}  // namespace gpuacct
