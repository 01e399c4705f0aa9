#include "cells.h"

#include <algorithm>
#include <iterator>
#include <map>

#include "gpuacct/base/text.h"

namespace gpuacct {

void refuse_totals(const Record& record, std::string_view key) {
  const std::string text = replace_all(lower(record.text(key)), ":", "");
  if (text == "total" || text == "totals" || text == "subtotal" || text == "grand total" || text == "sum")
    record.refuse(key, quote(record.text(key)) + " looks like a row of totals; remove the row");
}

void refuse_placeholder(const Record& record, std::string_view key, std::string_view text) {
  const bool is_mark = text.find_first_not_of("-_") == std::string_view::npos || lower(text) == "n/a";
  // A partition may really be called all, and a glob is no partition's name.
  const bool is_word = key == "nodes" ? lower(text) == "all" || lower(text) == "none" : text == "*";
  if (!text.empty() && (is_mark || is_word))
    record.refuse(key, quote(text) + " would match nothing; leave it empty for an entry that applies to all");
}

void refuse_spilt_decimals(const Record& record, std::string_view key) {
  if (!lower(record.sheet().file).ends_with(".csv") || !all_digits(record.text(key))) return;
  for (const std::string_view next : {"note", "item", "reason"}) {
    const std::string rest = record.text(next);
    // A long number in the next cell is more likely an article number than decimals.
    if (!all_digits(rest) || record.find(next) != std::next(record.find(key)) || (next == "item" && rest.size() > 3))
      continue;
    record.refuse(key, fmt::format("{0} with the {2} {1} may be {0},{1} cut at its comma; write {0}.{1}, or else {0}.0",
                                   record.text(key), rest, next));
  }
}

void check_currency(std::string_view text, std::string_view written, const std::string& currency) {
  static const std::multimap<std::string_view, std::string_view> signs{
      {"\u20ac", "EUR"}, {"\u00a3", "GBP"}, {"\u00a5", "JPY"}, {"\u00a5", "CNY"}, {"\u20b9", "INR"}, {"US$", "USD"},
      {"R$", "BRL"},     {"$", "MXN"},      {"kr", "SEK"},     {"kr", "NOK"},     {"kr", "DKK"}};
  const auto is_sign = [&](const auto& sign) { return sign.first == written && sign.second == currency; };
  const bool is_dollar = written == "$" && currency.ends_with('D');
  if (written.empty() || upper(written) == currency || is_dollar || std::ranges::any_of(signs, is_sign)) return;
  const bool is_code = written.size() == 3 && std::ranges::all_of(written, is_letter);
  if (!is_code && !signs.contains(written)) fail("{} is not a number; expected one such as 2.078", quote(text));
  fail("{} is not the configured currency, {}; write a plain number, or set 'currency'", quote(written), currency);
}

Fraction read_part(std::string_view text, const Spelling& spelling) {
  std::string_view number = text;
  const bool percent = strip_suffix(number, "%");
  const Fraction value = spelling.number(trim(number));
  if (!percent && value >= 1 && value < 2)
    fail("{} could be {}% or {}%; write it with a percent sign", quote(text), text, (value * 100).decimal(6));
  const Fraction part = percent || value > 1 ? value / 100 : value;
  if (part < 0 || part > 1 || part.rounded(8) != part)
    fail("{} is not between 0% and 100%, to six decimals", quote(text));
  return part;
}

}  // namespace gpuacct
