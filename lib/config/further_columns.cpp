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
  none,   ///< An empty cell, a date, zero, or a serial number such as 00417 or INC123.
  text,   ///< `yes`, `academic`, `internal only`.
  terms,  ///< A price in words: `free`, `half price`, `double`.
  ratio,  ///< `19%`, `1.5x`.
  year,   ///< `2019`: it may be an amount, but is no rate.
  money,  ///< `$5`, `5 EUR`.
  number,
};

/// For a cell in lower case that is not a number.
CellKind kind_of_text(const std::string& cell) {
  if (has_any(words_in(cell), "free gratis half double triple waived exempt discounted subsidised subsidized") ||
      contains(cell, "no charge"))
    return CellKind::terms;
  const bool is_blank = cell.find_first_not_of("- ") == std::string::npos || has_any({cell}, "n/a none");
  const bool is_serial_or_date = !contains(cell, " ") && std::ranges::count_if(cell, is_digit) >= 3;
  return is_blank || is_serial_or_date ? CellKind::none : CellKind::text;
}

CellKind kind_of_cell(const std::string& cell) {
  const std::string folded = lower(cell);
  std::string_view text = trim(before(before(folded, "/h"), " per "));
  if (!strip_prefix(text, "-")) strip_prefix(text, "+");
  const std::string unit(take_currency(text));
  const auto value = Fraction::parse(replace_all(text, ",", contains(text, ".") ? "" : "."));
  if (!value) return kind_of_text(folded);
  if (value->is_zero()) return CellKind::none;
  if (has_any({unit}, "% x \u00d7")) return CellKind::ratio;
  if (has_any({unit}, "$ \u20ac \u00a3 \u00a5 usd eur gbp chf cad aud")) return CellKind::money;
  if (!unit.empty()) return kind_of_text(folded);
  if (all_digits(text) && (text.size() > 4 || text.front() == '0')) return CellKind::none;
  if (text.size() == 4 && all_digits(text) && *value >= 1990 && *value < 2100) return CellKind::year;
  return CellKind::number;
}

/// True for a heading such as `Tax ID` or `Approved by`, whose last word shows that its numbers are not prices.
bool is_label_heading(const std::vector<std::string>& parts) {
  return !parts.empty() &&
         has_any({parts.back()},
                 "id no nr number ref reference ticket code centre center by approver contact phone room rack row line "
                 "order po invoice sku version revision vram gb gib tdp watts tflops cuda capability driver reason "
                 "note notes comment comments remark remarks");
}

/// True for a heading such as `Description` or `Vendor`, whose last word shows that its text only describes the row.
bool is_descriptive_heading(const std::vector<std::string>& parts) {
  return !parts.empty() &&
         has_any({parts.back()},
                 "description details info memo purpose justification name title label vendor manufacturer supplier "
                 "architecture generation model family hardware location building owner manager author requester "
                 "department dept faculty school agency funder source link url email mail date updated modified "
                 "changed created reviewed checked purchased");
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
  if (!is_label &&
      has_any(parts,
              "tax taxes taxable vat gst hst levy discount discounts discounted rebate subsidy waiver "
              "surcharge surcharges markup uplift premium overhead indirect idc fee fees multiplier factor weight"))
    return true;
  // A project's grant or a budget's spending is no price, but any figure beside a rate or an amount may be part of it.
  const bool has_prices = has_any(keys, "rate refund paid_by");
  if (has_prices && kinds.contains(CellKind::money)) return true;
  // Beside a price, words that gpuacct cannot read may be part of it too, as in `Weekend: yes`, in any language.
  const bool has_words = kinds.contains(CellKind::terms) || (has_prices && kinds.contains(CellKind::text));
  if (has_words && !is_label && !is_descriptive_heading(parts)) return true;
  const bool has_numbers =
      kinds.contains(CellKind::number) || (kinds.contains(CellKind::year) && !has_any(keys, "rate"));
  return !is_label && has_numbers && (has_prices || contains(heading, "%"));
}

}  // namespace gpuacct
