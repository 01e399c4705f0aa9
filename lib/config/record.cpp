#include "record.h"

#include <algorithm>

#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "other_names.h"

namespace gpuacct {
namespace {

bool is_month(std::string_view text) { return text.size() == 7 && text[4] == '-'; }

}  // namespace

Record::Record(const Tree& tree, const std::vector<std::string>& keys, const Sheet& sheet)
    : tree_(tree), sheet_(sheet) {
  if (tree.kind != Tree::Kind::map) {
    throw Error(fmt::format("expected keys and values, such as '{}: ...'", keys.front()), tree.line);
  }
  for (const Tree& child : tree.children) {
    if (std::ranges::count(keys, child.key) > 0) continue;
    if (all_digits(child.key)) {
      throw Error(fmt::format("unknown key {}; a comma ends a value between braces, so write decimals with a point",
                              quote(child.key)),
                  child.line);
    }
    const std::string meant = key_meant(child.key, keys).value_or(child.key);
    throw Error(fmt::format("unknown key {}; {}", quote(child.key), suggest(meant, keys)), child.line);
  }
}

const Tree* Record::find(std::string_view key) const {
  const Tree* const value = tree_.find(key);
  const bool blank = value == nullptr || value->kind == Tree::Kind::null ||
                     (value->kind == Tree::Kind::scalar && trim(value->text).empty());
  return blank ? nullptr : value;
}

void Record::require(std::string_view key) const {
  if (!has(key)) throw Error(fmt::format("this entry has no '{}'; add it", key), tree_.line);
}

void Record::refuse(std::string_view key, std::string_view why) const {
  throw Error(fmt::format("{}: {}", key, why), has(key) ? find(key)->line : tree_.line);
}

std::string_view Record::scalar(const Tree& value) {
  if (value.kind != Tree::Kind::scalar) fail("expected a single value; put it in quotes if it has brackets");
  return trim(value.text);
}

std::string Record::text(std::string_view key) const {
  return get(key, [](std::string_view text) { return std::string(text); }).value_or("");
}

std::vector<std::string> Record::texts(std::string_view key) const {
  const Tree* const value = find(key);
  if (value == nullptr) return {};
  if (value->kind != Tree::Kind::list) return {text(key)};
  std::vector<std::string> all;
  for (const Tree& item : value->children) {
    all.emplace_back(at_line(item.line, [&] { return within(key, [&] { return scalar(item); }); }));
  }
  return all;
}

std::vector<std::string> Record::names(std::string_view key) const {
  std::vector<std::string> all;
  const std::string text = replace_all(join(texts(key), ","), ";", ",");
  for (std::string_view name : split(text, ',')) {
    name = trim(name);
    strip_prefix(name, "[");
    strip_suffix(name, "]");
    if (!name.empty()) all.emplace_back(name);
  }
  return all;
}

std::optional<Interval> Record::month(std::string_view key) const {
  return get(key, [&](std::string_view text) {
    if (is_month(text)) return parse_month(text, sheet_.zone);
    // `Oct 2025` lacks the day that a date needs.
    const bool lacks_day = is_letter(text.front()) && words(text).size() == 2;
    return sheet_.zone.month_of(sheet_.zone.instant(sheet_.spelling.date((lacks_day ? "1 " : "") + std::string(text))));
  });
}

std::optional<std::int64_t> Record::count(std::string_view key, std::int64_t least) const {
  return get(key, [&](std::string_view text) {
    const std::int64_t value = parse_count(contains(text, ",") ? sheet_.spelling.number(text).decimal(12) : text);
    if (value < least) fail("it must be at least {}", least);
    return value;
  });
}

std::optional<bool> Record::flag(std::string_view key) const {
  return get(key, [](std::string_view text) {
    const std::string word = lower(text);
    if (word == "true" || word == "yes" || word == "y" || word == "1") return true;
    if (word == "false" || word == "no" || word == "n" || word == "0") return false;
    fail("{} is neither true nor false", quote(text));
  });
}

Interval Record::dates() const {
  const auto from = get("from", [&](std::string_view text) {
    return is_month(text) ? parse_month(text, sheet_.zone).start : sheet_.zone.instant(sheet_.spelling.date(text));
  });
  const Interval when{from.value_or(distant_past), until()};
  if (when.empty()) refuse("until", "it must be later than 'from'; the instant that it names is not included");
  return when;
}

Instant Record::until() const {
  const auto end = get("until", [&](std::string_view text) {
    if (!is_month(text)) return sheet_.zone.instant(sheet_.spelling.date(text));
    const Interval month = parse_month(text, sheet_.zone);
    fail("{} could mean the month's start or its end; write {} to leave it out or {} to take it in", quote(text),
         sheet_.zone.date(month.start), sheet_.zone.date(month.end));
  });
  return end.value_or(distant_future);
}

}  // namespace gpuacct
