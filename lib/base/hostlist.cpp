#include "gpuacct/base/hostlist.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <utility>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"

namespace gpuacct {
namespace {

constexpr std::size_t most_names = 100'000;
constexpr std::size_t most_index_digits = 18;
constexpr std::size_t longest_name = 253;

void check_size(std::size_t names) {
  if (names > most_names) fail("it stands for more than {} hosts; narrow the range or use a glob", most_names);
}

std::string padded(std::int64_t number, std::size_t width) { return fmt::format("{:0{}}", number, width); }

struct Range {
  std::int64_t first;
  std::int64_t last;
  std::size_t width;
};

/// Some text, and the ranges in the brackets that follow it. The last part of a term has no ranges.
struct Part {
  std::string_view literal;
  std::vector<Range> ranges;
};
using Term = std::vector<Part>;

/// Takes from the front of `text` all before the first of two marks.
std::string_view take_until(std::string_view& text, char one, char other) {
  const std::string_view taken(text.begin(),
                               std::ranges::find_if(text, [&](char c) { return c == one || c == other; }));
  text.remove_prefix(taken.size());
  return taken;
}

Range parse_range(std::string_view range) {
  const std::string_view low = trim(before(range, "-"));
  const std::string_view high = contains(range, "-") ? trim(after(range, "-")) : low;
  if (!all_digits(low) || !all_digits(high) || std::max(low.size(), high.size()) > most_index_digits) {
    fail("{} is not a range of numbers; expected one such as [91-101] or [1,3-4]", quote(range));
  }
  const Range parsed{to_integer(low).value_or(0), to_integer(high).value_or(0), low.size()};
  if (parsed.last < parsed.first) fail("the range {} runs backwards; write [{}-{}]", quote(range), high, low);
  return parsed;
}

/// Takes the ranges up to the closing bracket from the front of `text`. Returns how many numbers they stand for.
std::size_t take_ranges(std::string_view& text, std::size_t& length, Part* kept) {
  if (!contains(text, "]")) fail("a '[' is never closed; add the ']'");
  std::size_t numbers = 0;
  for (char separator = ','; separator == ',';) {
    const std::string_view written = take_until(text, ',', ']');
    const Range range = parse_range(written);
    if (kept != nullptr) kept->ranges.push_back(range);
    numbers += static_cast<std::size_t>(range.last - range.first) + 1;
    check_size(numbers);
    separator = text.front();
    text.remove_prefix(1);
    if (separator == ']') length += range.width;
  }
  return numbers;
}

/// Takes a term from the front of `text`. Returns how many names it stands for.
std::size_t take_term(std::string_view& text, Term* kept) {
  std::size_t names = 1;
  for (std::size_t length = 0;;) {
    std::string_view literal = take_until(text, ',', '[');
    const bool is_last = !strip_prefix(text, "[");
    while (is_last && !literal.empty() && is_space(literal.back())) literal.remove_suffix(1);
    if (contains(literal, "]")) fail("a ']' has no '[' before it");
    if (std::ranges::any_of(trim(literal), is_space)) fail("a host name has no spaces; put commas between names");
    length += literal.size();
    if (length > longest_name) fail("a name is longer than {} characters", longest_name);
    Part* const part = kept == nullptr ? nullptr : &kept->emplace_back(Part{.literal = literal});
    if (is_last) return names;
    names *= take_ranges(text, length, part);
    check_size(names);
  }
}

/// Returns how many names the list stands for. It allocates nothing unless its terms are to be `kept`.
std::size_t parse_hostlist(std::string_view list, std::vector<Term>* kept) {
  std::size_t names = 0;
  try {
    for (std::string_view rest = trim(list); !rest.empty(); rest = trim(rest)) {
      if (strip_prefix(rest, ",")) continue;
      names += take_term(rest, kept == nullptr ? nullptr : &kept->emplace_back());
      check_size(names);
    }
  } catch (const Error& error) {
    throw error.within("host list " + quote(list));
  }
  return names;
}

void expand_parts(std::span<const Part> parts, std::string start, std::vector<std::string>& names) {
  start += parts.front().literal;
  if (parts.size() == 1) {
    names.push_back(std::move(start));
    return;
  }
  for (const Range& range : parts.front().ranges) {
    for (std::int64_t number = range.first; number <= range.last; ++number)
      expand_parts(parts.subspan(1), start + padded(number, range.width), names);
  }
}

/// Numbers in natural order, as ranges.
std::string compress_numbers(const std::vector<std::string>& numbers) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    const auto successor = [&] { return padded(to_integer(numbers[last]).value_or(0) + 1, numbers[first].size()); };
    while (last + 1 < numbers.size() && numbers[last + 1] == successor()) ++last;
    ranges.push_back(first == last ? numbers[first] : numbers[first] + "-" + numbers[last]);
  }
  return numbers.size() == 1 ? numbers.front() : "[" + join(ranges, ",") + "]";
}

}  // namespace

std::vector<std::string> expand_hostlist(std::string_view list) {
  std::vector<Term> terms;
  std::vector<std::string> names;
  names.reserve(parse_hostlist(list, &terms));
  for (const Term& term : terms) expand_parts(term, {}, names);
  return names;
}

std::size_t count_hostlist(std::string_view list) { return parse_hostlist(list, nullptr); }

std::string compress_hostlist(std::vector<std::string> names) {
  std::ranges::sort(names, natural_less);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  std::vector<std::string> terms;
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> numbers_by_shape;
  for (const std::string& name : names) {
    // The last number of the host's own name, not of its domain.
    const std::size_t end = before(name, ".").find_last_of("0123456789") + 1;
    const std::size_t start = end == 0 ? 0 : name.find_last_not_of("0123456789", end - 1) + 1;
    if (end == 0 || end - start > most_index_digits) {
      terms.push_back(name);
    } else {
      numbers_by_shape[{name.substr(0, start), name.substr(end)}].push_back(name.substr(start, end - start));
    }
  }
  for (const auto& [shape, numbers] : numbers_by_shape) {
    terms.push_back(shape.first + compress_numbers(numbers) + shape.second);
  }
  std::ranges::sort(terms, natural_less);
  return join(terms, ",");
}

bool same_hosts(std::string_view one, std::string_view other) {
  return one == other || compress_hostlist(expand_hostlist(one)) == compress_hostlist(expand_hostlist(other));
}

std::string from_shell_ranges(std::string_view pattern) {
  std::string list;
  std::string_view rest = pattern;
  for (; contains(rest, "{") && contains(after(rest, "{"), "}"); rest = after(after(rest, "{"), "}")) {
    const std::string_view inside = before(after(rest, "{"), "}");
    const std::string ranges = replace_all(inside, "..", "-");
    if (ranges.find_first_not_of("0123456789,-") != std::string::npos) break;
    list += fmt::format("{}[{}]", before(rest, "{"), ranges);
  }
  if (list.append(rest).find_first_of("{}") != std::string::npos)
    fail("{}: braces hold only numbers, as in wrk-{{91..101}}; put commas between whole names", quote(pattern));
  return list;
}

std::string describe_hosts(std::vector<std::string> names) {
  return shorten(printable(compress_hostlist(std::move(names))), 200);
}

}  // namespace gpuacct
