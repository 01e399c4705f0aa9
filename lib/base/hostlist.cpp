#include "gpuacct/base/hostlist.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"

namespace gpuacct {
namespace {

constexpr std::size_t most_names = 1'000'000;
constexpr std::size_t most_digits = 18;
constexpr std::size_t longest_name = 253;

void check_size(std::size_t names) {
  if (names > most_names) fail("it stands for more than {} hosts; narrow the range or use a glob", most_names);
}

std::string padded(std::int64_t number, std::size_t width) { return fmt::format("{:0{}}", number, width); }

/// The inside of one pair of brackets.
std::vector<std::string> expand_ranges(std::string_view ranges) {
  std::vector<std::string> numbers;
  for (const std::string_view range : split(ranges, ',')) {
    const std::string_view low = trim(before(range, "-"));
    const std::string_view high = contains(range, "-") ? trim(after(range, "-")) : low;
    if (!all_digits(low) || !all_digits(high) || std::max(low.size(), high.size()) > most_digits) {
      fail("{} is not a range of numbers; expected one such as [91-101] or [1,3-4]", quote(range));
    }
    const std::int64_t first = to_integer(low).value_or(0);
    const std::int64_t last = to_integer(high).value_or(0);
    if (last < first) fail("the range {} runs backwards; write [{}-{}]", quote(range), high, low);
    check_size(numbers.size() + static_cast<std::size_t>(last - first) + 1);
    for (std::int64_t number = first; number <= last; ++number) numbers.push_back(padded(number, low.size()));
  }
  return numbers;
}

std::vector<std::string> expand_term(std::string_view term) {
  std::vector<std::string> names{""};
  while (true) {
    const std::string_view literal = before(term, "[");
    if (contains(literal, "]")) fail("a ']' has no '[' before it");
    if (words(literal).size() > 1) fail("a host name has no spaces; put commas between names");
    if (names.back().size() + literal.size() > longest_name) fail("a name is longer than {} characters", longest_name);
    for (std::string& name : names) name += literal;
    if (literal.size() == term.size()) return names;
    term = after(term, "[");
    if (!contains(term, "]")) fail("a '[' is never closed; add the ']'");
    const std::vector<std::string> numbers = expand_ranges(before(term, "]"));
    check_size(names.size() * numbers.size());
    std::vector<std::string> longer;
    longer.reserve(names.size() * numbers.size());
    for (const std::string& name : names) {
      for (const std::string& number : numbers) longer.push_back(name + number);
    }
    names = std::move(longer);
    term = after(term, "]");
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
  std::vector<std::string> names;
  try {
    for (const std::string_view term : split_outside(list, ',', '[', ']')) {
      if (trim(term).empty()) continue;
      for (std::string& name : expand_term(trim(term))) names.push_back(std::move(name));
      check_size(names.size());
    }
  } catch (const Error& error) {
    throw error.within("host list " + quote(list));
  }
  return names;
}

std::string compress_hostlist(std::vector<std::string> names) {
  std::ranges::sort(names, natural_less);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  std::vector<std::string> terms;
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> numbers_by_shape;
  for (const std::string& name : names) {
    // The last number of the host's own name, not of its domain.
    const std::size_t end = before(name, ".").find_last_of("0123456789") + 1;
    const std::size_t start = end == 0 ? 0 : name.find_last_not_of("0123456789", end - 1) + 1;
    if (end == 0 || end - start > most_digits) {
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

std::string describe_hosts(std::vector<std::string> names) {
  return shorten(printable(compress_hostlist(std::move(names))), 200);
}

}  // namespace gpuacct
