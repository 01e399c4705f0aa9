#include "gpuacct/model/labels.h"

#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

using Condition = Selector::Condition;
using Test = Condition::Test;

constexpr std::string_view marks = "=!<>(), \t";

bool is_word(std::string_view text) { return text.find_first_of(marks) == std::string_view::npos; }

std::optional<Condition> read_condition(std::string_view text) {
  const bool is_negated = strip_prefix(text, "!");
  text = trim(text);
  Condition condition{.key = std::string(text.substr(0, text.find_first_of(marks)))};
  std::string_view rest = trim(text.substr(condition.key.size()));
  if (condition.key.empty() || (is_negated && !rest.empty())) return std::nullopt;
  if (rest.empty()) {
    condition.test = is_negated ? Test::absent : Test::exists;
    return condition;
  }
  for (const auto& [sign, test] : {std::pair{"==", Test::in},
                                   {"=", Test::in},
                                   {"!=", Test::not_in},
                                   {">", Test::greater},
                                   {"<", Test::less},
                                   {"in", Test::in},
                                   {"notin", Test::not_in}}) {
    if (!strip_prefix(rest, sign)) continue;
    rest = trim(rest);
    if (is_letter(*sign) && !(strip_prefix(rest, "(") && strip_suffix(rest, ")"))) return std::nullopt;
    for (const std::string_view value : split(rest, ',')) condition.values.emplace_back(trim(value));
    condition.test = test;
    const bool lacks_number = test >= Test::greater && !to_integer(rest);
    return std::ranges::all_of(condition.values, is_word) && !lacks_number ? std::optional(condition) : std::nullopt;
  }
  return std::nullopt;
}

bool holds(const Condition& condition, std::optional<std::string_view> value) {
  if (!value) return condition.test == Test::not_in || condition.test == Test::absent;
  if (condition.test == Test::exists || condition.test == Test::absent) return condition.test == Test::exists;
  if (condition.test < Test::greater)
    return (std::ranges::count(condition.values, *value) > 0) == (condition.test == Test::in);
  const auto number = to_integer(*value);
  const auto bound = condition.values.empty() ? std::nullopt : to_integer(condition.values.front());
  return number && bound && (condition.test == Test::greater ? number > bound : number < bound);
}

}  // namespace

void LabelSet::add(std::string_view key, std::string_view value) {
  text_.append("\n").append(before(key, "\n")).append("=").append(before(value, "\n"));
}

std::optional<std::string_view> LabelSet::find(std::string_view key) const {
  const std::string start = fmt::format("\n{}=", key);
  return contains(text_, start) ? std::optional(before(after(text_, start), "\n")) : std::nullopt;
}

Selector Selector::parse(std::string_view text) {
  Selector selector;
  for (const std::string_view part : split_outside(text, ',', '(', ')')) {
    const auto condition = read_condition(trim(part));
    if (!condition)
      fail("{} is not a condition; expected KEY, !KEY, KEY=VALUE, KEY!=VALUE, 'KEY in (A,B)' or 'KEY notin (A,B)'",
           quote(part));
    selector.conditions.push_back(*condition);
  }
  return selector;
}

bool Selector::selects(const LabelSet& labels) const {
  return std::ranges::all_of(conditions, [&](const Condition& each) { return holds(each, labels.find(each.key)); });
}

}  // namespace gpuacct
