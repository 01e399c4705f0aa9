#include "abbreviate.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"

namespace gpuacct {
namespace {

constexpr std::string_view joints = "-._/:,@";
constexpr std::string_view ellipsis = "...";

bool is_sentence(std::string_view text) { return contains(text, " "); }

std::vector<std::string_view> parts_of_name(std::string_view name) {
  std::vector<std::string_view> parts;
  for (std::size_t start = 0; start <= name.size(); start += parts.back().size() + 1)
    parts.push_back(name.substr(start, name.find_first_of(joints, start) - start));
  return parts;
}

/// Joins the words, with `...` for each run of words that were dropped.
std::string rejoined(const std::vector<std::string_view>& parts, const std::vector<bool>& is_gone) {
  std::string text;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const bool follows_gap = index > 0 && is_gone[index - 1];
    if (is_gone[index]) {
      if (!follows_gap) text += ellipsis;
      continue;
    }
    if (index > 0 && !follows_gap) text += *(parts[index].data() - 1);
    text += parts[index];
  }
  return text;
}

/// Names of one long word mostly differ in a number at their end.
std::string without_middle(std::string_view text, std::size_t width) {
  std::string_view end = text;
  while (display_width(end) > (width - std::min(width, ellipsis.size())) / 2 || !is_utf8(end)) end.remove_prefix(1);
  return shorten(text, width - display_width(end)).append(end);
}

}  // namespace

Abbreviator::Abbreviator(std::span<const std::string> names) {
  for (const std::string_view name : std::set<std::string_view>(names.begin(), names.end())) {
    if (is_sentence(name)) continue;
    names_.push_back(name);
    const std::vector<std::string_view> parts = parts_of_name(name);
    for (const std::string_view part : std::set(parts.begin(), parts.end())) ++sharers_[part];
  }
}

std::string Abbreviator::shortened(std::string_view name, std::size_t width) const {
  constexpr std::size_t longest_name = 300;
  if (display_width(name) <= width || is_sentence(name) || name.size() > longest_name) return shorten(name, width);
  const std::vector<std::string_view> parts = parts_of_name(name);
  // Drop the words that most names share first, and among equals the last one. The first word says what kind of thing
  // this is, so it is dropped only before words that no other name has, and never if it is a card's model.
  const bool has_model = name.front() >= 'A' && name.front() <= 'Z' && std::ranges::any_of(parts.front(), is_digit);
  const auto rank = [&](std::size_t index) {
    const std::size_t sharers = sharers_.at(parts[index]);
    return std::tuple(index > 0 || !has_model, sharers > 1, index > 0, sharers, index);
  };
  std::vector<std::size_t> order(parts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), rank);
  order.pop_back();
  std::vector<bool> is_gone(parts.size());
  for (const std::size_t index : order) {
    is_gone[index] = true;
    if (std::string text = rejoined(parts, is_gone); display_width(text) <= width) return text;
  }
  return without_middle(name, width);
}

bool Abbreviator::keeps_apart(std::size_t width) const {
  std::set<std::string> seen;
  return std::ranges::all_of(names_, [&](std::string_view name) { return seen.insert(shortened(name, width)).second; });
}

}  // namespace gpuacct
