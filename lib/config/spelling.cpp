#include "spelling.h"

#include <algorithm>
#include <array>
#include <utility>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// `1,803`: the mark could part thousands as well as decimals.
bool could_group(std::string_view text, char mark) {
  const std::size_t at = text.find(mark);
  return at >= 1 && at <= 3 && text.size() == at + 4 && text.front() != '0';
}

/// The digits without their marks between thousands; nothing if the marks stand anywhere else.
std::optional<std::string> ungrouped(std::string_view whole, char mark) {
  const auto groups = split(whole, mark);
  const bool regular = std::all_of(groups.begin() + 1, groups.end(), [](std::string_view g) { return g.size() == 3; });
  return regular ? std::optional(join(groups, "")) : std::nullopt;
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
  if (!leading.empty() && !trailing.empty()) return {};
  amount = amount.substr(first, last + 1 - first);
  return leading.empty() ? trailing : leading;
}

void Spelling::saw_number(std::string_view text) {
  take_currency(text);
  const std::size_t last = text.find_last_of(".,");
  if (last == npos || std::ranges::count(text, text[last]) > 1) return;
  if (text[last] == '.' && !(semicolons_ && could_group(text, '.'))) decimal_point_ = true;
  if (text[last] == ',' && !could_group(text, ',')) decimal_comma_ = true;
}

Fraction Spelling::number(std::string_view text) const {
  const std::size_t last = text.find_last_of(".,");
  const char mark = last == npos ? '.' : text[last];
  const bool commas = !decimal_point_ && (decimal_comma_ || semicolons_);
  if (could_group(text, mark) && (mark == ',' ? !commas : decimal_comma_)) {
    fail("{} could be {}.{} or {}{}, and the rest of the file does not settle it; write it in one of those ways",
         quote(text), text.substr(0, last), text.substr(last + 1), text.substr(0, last), text.substr(last + 1));
  }
  const auto whole = ungrouped(text.substr(0, last), mark == ',' ? '.' : ',');
  const auto value =
      whole ? Fraction::parse(*whole + (last == npos ? "" : "." + std::string(text.substr(last + 1)))) : std::nullopt;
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
  auto [parts, clock, dotted] = take_apart(text);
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
  } else if (first != second && day_first_ == month_first_ && (day_first_ || !dotted) && year.size() == 4) {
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
