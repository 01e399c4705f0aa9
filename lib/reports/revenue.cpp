#include "gpuacct/reports/revenue.h"

#include <set>

#include "gpuacct/base/text.h"
#include "grouping.h"
#include "use_columns.h"

namespace gpuacct {
namespace {

using namespace columns;

struct RevenueSum {
  OwnedHours hours;
  std::optional<Fraction> cards = Fraction();
  std::optional<Fraction> unpriced_hours = Fraction();
  std::optional<Fraction> revenue;
  std::set<CapacitySource> sources;

  void add(const Revenue& more) {
    hours += more.hours;
    add_known(cards, more.cards);
    add_known(unpriced_hours, more.unpriced_hours);
    if (more.revenue) revenue = revenue.value_or(0) + *more.revenue;
    sources.insert(more.sources.begin(), more.sources.end());
  }
};

Cell per_card(const RevenueSum& row) {
  const bool known = row.revenue && row.cards && !row.cards->is_zero();
  return known ? in_cents(*row.revenue / *row.cards) : Cell();
}

Cell sources_of(const RevenueSum& row) {
  std::vector<std::string> names;
  names.reserve(row.sources.size());
  for (const CapacitySource source : row.sources) names.push_back(to_string(source));
  return join(names, ",");
}

std::vector<Field<RevenueSum>> figure_fields() {
  return {
      {summed("gpus", "Cards owned, on average"), [](const RevenueSum& r) -> Cell { return r.cards; }},
      {summed("owned_hours", "GPU-hours: the next four together"),
       [](const RevenueSum& r) -> Cell { return r.hours.owned; }},
      {summed("sold_hours", "GPU-hours held by projects that pay"),
       [](const RevenueSum& r) -> Cell { return r.hours.sold; }},
      {summed("unsold_hours", "GPU-hours on offer and not held"),
       [](const RevenueSum& r) -> Cell { return r.hours.unsold; }},
      {summed("unavailable_hours", "GPU-hours in an outage, not offered, or stranded by a MIG layout", Shown::optional),
       [](const RevenueSum& r) -> Cell { return r.hours.unavailable; }},
      {summed("not_billable_hours", "GPU-hours held by projects that do not pay", Shown::optional),
       [](const RevenueSum& r) -> Cell { return r.hours.not_billable; }},
      {summed("unpriced_hours", "GPU-hours sold with no rate, and so not in the revenue", Shown::wide),
       [](const RevenueSum& r) -> Cell { return r.unpriced_hours; }},
      {measured("sold_percent", "Sold against owned", Shown::wide),
       [](const RevenueSum& r) { return r.hours.sold ? ratio(*r.hours.sold * 100, r.hours.owned) : Cell(); }},
      {summed("revenue", "The invoice's lines for these GPUs, after discounts", Shown::always, Kind::money),
       [](const RevenueSum& r) -> Cell { return r.revenue; }},
      {summed("unsold_value", "The unsold hours at the rate for a whole card", Shown::optional, Kind::money),
       [](const RevenueSum& r) { return in_cents(r.hours.unsold_value); }},
      {measured("revenue_per_gpu", "The revenue divided by the cards owned", Shown::optional, Kind::money), per_card},
      {{"capacity_source", Kind::text, "What counted the cards: history, snapshot or hosts", Shown::wide}, sources_of}};
}

std::vector<Field<Revenue>> key_fields() {
  return {{cluster, [](const Revenue& r) -> Cell { return r.cluster->name; }},
          {platform, [](const Revenue& r) -> Cell { return to_string(r.cluster->platform); }},
          {product, [](const Revenue& r) -> Cell { return name_of(r.product); }},
          {model, [](const Revenue& r) { return model_of(r.product); }}};
}

}  // namespace

const std::vector<std::string>& revenue_groups() {
  static const std::vector<std::string> groups{"product", "model", "cluster", "platform"};
  return groups;
}

Table revenue_table(const std::vector<Revenue>& revenue, const std::string& currency,
                    const std::vector<std::string>& by) {
  const By groups(by.empty() ? std::vector<std::string>{"cluster", "product"} : by);
  const std::vector<Field<Revenue>> keys = groups.keys(key_fields());
  return with_currency(tabulate(keys, figure_fields(), group_by<RevenueSum>(keys, revenue)), currency);
}

}  // namespace gpuacct
