#include "page_rows.h"

#include <algorithm>
#include <numeric>

#include "gpuacct/base/format.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"
#include "privacy.h"

namespace gpuacct::page {
namespace {

std::string with_commas(std::string digits) {
  const std::size_t first = digits.starts_with('-') ? 1 : 0;
  for (std::size_t at = std::min(digits.find('.'), digits.size()); at > first + 3;) digits.insert(at -= 3, ",");
  return digits;
}

std::string bounded(const Total& total, std::string (*text)(const Fraction&)) {
  if (!total.value()) return "unknown";
  return (total.has_unknown ? "at least " : "") + text(total.known);
}

/// A name as the page shows it, encoded for use in a URL.
std::string address_word(std::string_view name) { return url_word(printable(without_mail_domains(name))); }

}  // namespace

Scope Scope::only(const Choice& choice) {
  return {{choice.cluster}, {choice.product}, {choice.project}, {choice.free}, {""}};
}

std::vector<Choice> Scope::choices() const {
  std::vector<Choice> all(1);
  for (const auto& [values, field] : {std::pair{&clusters, &Choice::cluster},
                                      {&products, &Choice::product},
                                      {&projects, &Choice::project},
                                      {&free, &Choice::free}}) {
    if (values->empty()) continue;
    std::vector<Choice> wider;
    wider.reserve(all.size() * values->size());
    for (const Choice& choice : all) {
      for (const std::string& value : *values) wider.emplace_back(choice).*field = value;
    }
    all = std::move(wider);
  }
  return all;
}

Scope::Values off_or(std::string_view name) {
  Scope::Values values{""};
  add_value(values, name);
  return values;
}

void add_value(Scope::Values& values, std::string_view name) {
  std::string shown = without_mail_domains(name);
  if (std::ranges::count(values, shown) == 0) values.push_back(std::move(shown));
}

Fields row_for(std::string_view key, const Scope& scope) {
  std::string marker = fmt::format("{:x}|", std::hash<std::string_view>()(key));
  bool is_narrow = false;
  for (const auto& [filter, values] : {std::pair{"cluster", &scope.clusters},
                                       {"product", &scope.products},
                                       {"project", &scope.projects},
                                       {"free", &scope.free},
                                       {"node", &scope.nodes},
                                       {"month", &scope.months}}) {
    for (const std::string& value : *values) marker.append(" ").append(filter).append("=").append(address_word(value));
    is_narrow = is_narrow || (!values->empty() && std::ranges::count(*values, "") == 0);
  }
  Fields row;
  row.texts["marker"] = marker + " |";
  row.texts["narrow"] = flag(is_narrow);
  return row;
}

void add_ranks(std::vector<Fields>& rows, const std::vector<std::vector<Cell>>& cells) {
  for (std::size_t column = 0; !rows.empty() && column < cells.front().size(); ++column) {
    std::vector<std::size_t> order(rows.size());
    std::iota(order.begin(), order.end(), 0);
    const auto is_before = [&](std::size_t left, std::size_t right) {
      return cells[left][column] < cells[right][column];
    };
    std::ranges::sort(order, is_before);
    std::size_t rank = 0;
    for (std::size_t place = 0; place < order.size(); ++place) {
      if (place > 0 && is_before(order[place - 1], order[place])) ++rank;
      rows[order[place]].texts["marker"] += cells[order[place]][column].is_null() ? "," : std::to_string(rank) + ",";
    }
  }
}

std::string url_word(std::string_view text) {
  std::string word;
  for (const char c : text) {
    if (is_letter(c) || is_digit(c) || c == '.' || c == '_' || c == '-') {
      word += c;
    } else {
      word += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return word;
}

void put_link(Fields& fields, const std::string& field, std::string_view name) {
  fields.texts[field] = without_mail_domains(name);
  fields.texts[field + "_link"] = "?" + field + "=" + address_word(name);
}

void put_time(Fields& fields, const std::string& field, Instant at, const TimeZone& zone) {
  fields.texts[field] = zone.format(at, "%Y-%m-%d %H:%M");
  fields.texts[field + "_iso"] = rfc3339(at);
}

void Total::add(const std::optional<Fraction>& term) {
  known += term.value_or(0);
  (term ? has_known : has_unknown) = true;
}

std::string Total::as_number() const { return bounded(*this, number_text); }
std::string Total::as_money() const { return bounded(*this, money_text); }

std::string money_text(const Fraction& amount) { return with_commas(amount.decimal(2, 2)); }
std::string number_text(const Fraction& number) { return with_commas(number.decimal(2)); }

std::string gpus_text(const Total& gpus) {
  if (!gpus.value()) return "an unknown number of GPUs";
  return gpus.as_number() + (gpus.known == 1 ? " GPU" : " GPUs");
}

std::string percent_of(const Fraction& part, const Fraction& whole) {
  return whole <= 0 ? "0" : std::clamp<Fraction>(part * 100 / whole, 0, 100).decimal(1);
}

}  // namespace gpuacct::page
