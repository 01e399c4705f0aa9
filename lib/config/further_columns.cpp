#include "further_columns.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <set>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "other_names.h"
#include "spelling.h"

namespace gpuacct {
namespace {

constexpr std::string_view way_out = "to have the column ignored, put a # before its heading";
constexpr std::string_view currencies = "usd eur gbp chf cad aud";

/// Words in a heading that suggest a key, but are too vague to be read as that key.
const std::multimap<std::string, std::string>& hints() {
  static const std::multimap<std::string, std::string> all = [] {
    std::multimap<std::string, std::string> found;
    for (const auto& [key, list] : std::map<std::string, std::string_view>{
             {"from", "begin begins starts started since effective valid date"},
             {"until", "to ends ended stop through thru till expires expiry expiration expire valid"},
             {"discount", "rebate reduction off subsidy waiver"},
             {"billable", "bill billed billing free exempt nonbillable chargeable"},
             {"share", "percent percentage split"},
             {"product", "gpu model card type accelerator"},
             {"gpus", "gpu cards count quantity qty"},
             {"cpus", "cores vcpus vcpu"},
             {"memory", "mem ram"},
             {"profile", "mig slice"},
             {"partition", "queue"},
             {"nodes", "host hosts hostname"},
             {"cluster", "site"},
             {"project", "account namespace"},
             {"class", "tier"},
             {"per", "unit"},
             {"every", "period"}}) {
      for (const std::string_view word : words(list)) found.emplace(word, key);
    }
    return found;
  }();
  return all;
}

std::vector<std::string> words_in(std::string heading) {
  std::ranges::replace_if(heading, std::not_fn(is_letter), ' ');
  const std::vector<std::string_view> parts = words(heading);
  return {parts.begin(), parts.end()};
}

bool has_any(const std::vector<std::string>& all, std::string_view list) {
  return std::ranges::any_of(words(list), [&](std::string_view word) { return std::ranges::count(all, word) > 0; });
}

/// True for a heading that says whether a rate or an amount applies, or that gives a second rate.
bool is_condition(const std::string& heading, const std::vector<std::string>& keys) {
  const std::vector<std::string> parts = words_in(heading);
  return has_any(keys, "rate amount") &&
         (has_any(parts, "status active inactive enabled disabled obsolete deleted cancelled canceled void currency") ||
          has_any({heading}, "approved year fy fiscal_year month") ||
          (has_any(keys, "rate") && has_any(parts, "rate price minimum project account user")));
}

enum class CellKind : std::uint8_t {
  none,        ///< Ordinary text, a date, a size, zero, or a serial number such as 00417 or INC123.
  price_word,  ///< `free`, `double`, `yes`: a price or a condition if it stands beside a price.
  terms,       ///< `half price`, `no charge`: a price wherever it stands.
  ratio,       ///< `19%`, `1.5x`.
  year,        ///< `2019`: it may be an amount, but is no rate.
  money,       ///< `$5`, `5 EUR`.
  number,
};

bool is_year(std::string_view digits) { return digits.size() == 4 && digits >= "1990" && digits < "2100"; }

/// `1 Sep 2025`, `2025-09-01 10:00`, `9/1/25`.
bool looks_like_date(std::string text) {
  const bool has_three_parts = std::ranges::count(text, '/') == 2 || std::ranges::count(text, '-') == 2;
  std::ranges::replace_if(text, std::not_fn(is_digit), ' ');
  const std::vector<std::string_view> numbers = words(text);
  return (has_three_parts && numbers.size() > 2) || (numbers.size() > 1 && std::ranges::any_of(numbers, is_year));
}

/// A cell is a figure if its number comes first, after at most a sign or a currency. Whatever follows is its unit.
CellKind kind_of_figure(std::string_view before_number, std::string_view number, std::string_view after_number) {
  const std::vector<std::string> units = words_in(fmt::format("{} {}", before_number, after_number));
  const std::string around = fmt::format("{}{}", before_number, after_number);
  const auto has_sign = [&](std::string_view signs) {
    return std::ranges::any_of(words(signs), [&](std::string_view sign) { return contains(around, sign); });
  };
  if (number.find_first_not_of("0.,") == std::string_view::npos) return CellKind::none;
  if (has_sign("% * \u00d7") || has_any(units, "x pct percent")) return CellKind::ratio;
  if (has_sign("$ \u20ac \u00a3 \u00a5 \u20b9") || has_any(units, currencies)) return CellKind::money;
  const bool is_decimal =
      std::ranges::count(number, '.') + std::ranges::count(number, ',') == 1 && is_digit(number.back());
  if (!is_decimal && looks_like_date(fmt::format("{}{}", number, after_number))) return CellKind::none;
  if (has_any(units, "mb mib gb gib tb tib w mhz ghz") && !contains(around, "/")) return CellKind::none;
  if (all_digits(number) && (number.size() > 4 || number.front() == '0')) return CellKind::none;
  return is_year(number) ? CellKind::year : CellKind::number;
}

CellKind kind_of_cell(const std::string& cell) {
  const std::string text = lower(cell);
  const std::size_t start = text.find_first_of("0123456789");
  if (start == std::string::npos) {
    const std::vector<std::string> phrase{join(words_in(text), "_")};
    if (has_any(phrase, "half_price no_charge free_of_charge waived discounted subsidised subsidized"))
      return CellKind::terms;
    if (has_any(phrase, "free gratis half double triple exempt")) return CellKind::price_word;
    return has_any(phrase, "yes no y n true false x ja nein oui non si") ? CellKind::price_word : CellKind::none;
  }
  const std::vector<std::string> lead = words_in(text.substr(0, start));
  // One or two letters before a dollar sign name the currency, as in R$.
  const bool is_figure = lead.empty() || (lead.size() == 1 && (lead.front() == "x" || has_any(lead, currencies) ||
                                                               (lead.front().size() <= 2 && text[start - 1] == '$')));
  if (!is_figure) return CellKind::none;
  const std::size_t end = std::min(text.find_first_not_of("0123456789.,", start), text.size());
  const std::string_view all = text;
  return kind_of_figure(all.substr(0, start), all.substr(start, end - start), all.substr(end));
}

/// True for a heading such as `Tax ID` or `Approved by`, whose last word shows that its numbers are not prices.
bool is_label_heading(const std::vector<std::string>& parts) {
  return !parts.empty() &&
         has_any({parts.back()},
                 "id no nr number ref reference ticket code centre center by approver contact phone room rack row line "
                 "order po invoice sku version revision vram gb gib tdp watts tflops cuda capability driver reason "
                 "note notes comment comments remark remarks");
}

/// `missing` are the keys that have no column.
std::optional<std::string> key_resembled(const std::string& heading, const std::vector<std::string>& missing) {
  if (auto near = nearest(heading, missing)) return near;
  for (const std::string& key : missing) {
    if (key.size() > 4 && contains(heading, key)) return key;
  }
  for (const std::string& word : words_in(heading)) {
    // `Grant notes` would change no figure.
    if (auto key = key_meant(word, missing); key && key != "note") return key;
    if (std::ranges::count(missing, word) > 0 && word != "note" && word != "per") return word;
    for (auto [hint, end] = hints().equal_range(word); hint != end; ++hint) {
      if (std::ranges::count(missing, hint->second) > 0) return hint->second;
    }
  }
  return std::nullopt;
}

}  // namespace

void check_further_column(const std::string& heading, const std::vector<std::string>& header,
                          const std::vector<std::string>& keys) {
  if (heading.starts_with('#')) return;
  std::vector<std::string> missing = keys;
  std::erase_if(missing, [&](const std::string& key) { return std::ranges::count(header, key) > 0; });
  if (const auto key = key_resembled(heading, missing))
    fail("unknown column {}; did you mean '{}'? Or, {}", quote(heading), *key, way_out);
  // What a host has does not depend on whose it is or what it costs.
  const auto conditions = {"project", "namespace", "user",     "product",  "partition", "qos",  "node",
                           "nodes",   "cluster",   "discount", "currency", "from",      "until"};
  if ((keys.front() != "match" && std::ranges::count(conditions, heading) > 0) || is_condition(heading, keys))
    fail("this table has no column {}, so every row would apply whatever it says there; {}", quote(heading), way_out);
}

bool may_change_price(const std::string& heading, const std::vector<std::string>& cells,
                      const std::vector<std::string>& keys) {
  // The rates, charges, credits, budgets, projects, stopped VMs and outages.
  if (!has_any(keys, "rate amount billable nodes")) return false;
  if (std::ranges::all_of(cells, &std::string::empty)) return false;
  std::set<CellKind> kinds;
  for (const std::string& cell : cells) kinds.insert(kind_of_cell(cell));
  if (kinds.contains(CellKind::ratio)) return true;
  const std::vector<std::string> parts = words_in(heading);
  const bool is_label = is_label_heading(parts);
  if (!is_label && parts != std::vector<std::string>{"form", "factor"} &&
      has_any(parts,
              "tax taxes taxable vat gst hst levy discount discounts discounted rebate subsidy waiver "
              "surcharge surcharges markup uplift premium overhead indirect idc fee fees multiplier factor weight"))
    return true;
  // A project's grant or a budget's spending is no price, but any figure beside a rate or an amount may be part of it.
  const bool has_prices = has_any(keys, "rate refund paid_by");
  if (has_prices && kinds.contains(CellKind::money)) return true;
  const bool has_words = kinds.contains(CellKind::terms) || (has_prices && kinds.contains(CellKind::price_word));
  if (has_words && !is_label) return true;
  const bool has_numbers =
      kinds.contains(CellKind::number) || (kinds.contains(CellKind::year) && !has_any(keys, "rate"));
  return !is_label && has_numbers && (has_prices || contains(heading, "%"));
}

}  // namespace gpuacct
