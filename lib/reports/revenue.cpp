#include "gpuacct/reports/revenue.h"

#include <algorithm>
#include <iterator>
#include <map>

#include "gpuacct/base/text.h"
#include "use_columns.h"

namespace gpuacct {
namespace {

using namespace columns;

struct Row : Revenue {
  std::string currency;
};

Cell per_card(const Row& row) {
  const bool known = row.revenue && row.cards && !row.cards->is_zero();
  return known ? in_cents(*row.revenue / *row.cards) : Cell();
}

Cell sources_of(const Row& row) {
  std::vector<std::string> names;
  names.reserve(row.sources.size());
  for (const CapacitySource source : row.sources) names.push_back(to_string(source));
  return join(names, ",");
}

std::vector<Field<Row>> figure_fields() {
  return {
      {summed("gpus", "Cards owned, on average"), [](const Row& r) -> Cell { return r.cards; }},
      {summed("owned_hours", "GPU-hours: the next four together"), [](const Row& r) -> Cell { return r.hours.owned; }},
      {summed("sold_hours", "Held by projects that pay"), [](const Row& r) -> Cell { return r.hours.sold; }},
      {summed("unsold_hours", "On offer and not held"), [](const Row& r) -> Cell { return r.hours.unsold; }},
      {summed("unavailable_hours", "In an outage, not offered, or stranded by a MIG layout", Shown::optional),
       [](const Row& r) -> Cell { return r.hours.unavailable; }},
      {summed("not_billable_hours", "Held by projects that do not pay", Shown::optional),
       [](const Row& r) -> Cell { return r.hours.not_billable; }},
      {summed("unpriced_hours", "Sold, with no rate, and so not in the revenue", Shown::wide),
       [](const Row& r) -> Cell { return r.unpriced_hours; }},
      {measured("sold_percent", "Sold against owned", Shown::wide),
       [](const Row& r) { return r.hours.sold ? ratio(*r.hours.sold * 100, r.hours.owned) : Cell(); }},
      {summed("revenue", "The invoice's lines for these GPUs, after discounts", Shown::always, Kind::money),
       [](const Row& r) -> Cell { return r.revenue; }},
      {summed("unsold_value", "The unsold hours at the rate for a whole card", Shown::optional, Kind::money),
       [](const Row& r) { return in_cents(r.hours.unsold_value); }},
      {measured("revenue_per_card", "The revenue over the cards owned", Shown::always, Kind::money), per_card},
      {{"currency", Kind::text, "Of the amounts", Shown::wide}, [](const Row& r) -> Cell { return r.currency; }},
      {{"capacity_source", Kind::text, "What counted the cards: history, snapshot or hosts", Shown::wide}, sources_of}};
}

void add(Row& sum, const Revenue& more) {
  sum.hours += more.hours;
  add_known(sum.cards, more.cards);
  add_known(sum.unpriced_hours, more.unpriced_hours);
  if (more.revenue) sum.revenue = sum.revenue.value_or(0) + *more.revenue;
  sum.sources.insert(more.sources.begin(), more.sources.end());
}

}  // namespace

const std::vector<std::string>& revenue_groups() {
  static const std::vector<std::string> groups{"product", "model", "cluster", "platform"};
  return groups;
}

Table revenue_table(const std::vector<Revenue>& revenue, const std::string& currency,
                    const std::vector<std::string>& by) {
  const auto wants = [&](std::string_view key) { return std::ranges::count(by, key) > 0; };
  const bool by_cluster = by.empty() || wants("cluster");
  const bool by_product = by.empty() || wants("product");
  std::vector<Field<Row>> fields;
  const auto key_field = [&](bool wanted, const Column& column, bool is_shown, Cell (*cell)(const Row&)) {
    if (wanted) fields.push_back({shown(column, is_shown ? Shown::always : Shown::wide), cell});
  };
  key_field(by_cluster, cluster, true, [](const Row& r) -> Cell { return r.cluster->name; });
  key_field(by_cluster || wants("platform"), platform, wants("platform"),
            [](const Row& r) -> Cell { return to_string(r.cluster->platform); });
  key_field(by_product, product, true, [](const Row& r) -> Cell { return name_of(r.product); });
  key_field(by_product || wants("model"), model, wants("model"), [](const Row& r) { return model_of(r.product); });

  std::map<std::vector<Cell>, Row> groups;
  for (const Revenue& each : revenue) {
    const Row row{each, currency};
    std::vector<Cell> key;
    key.reserve(fields.size());
    for (const Field<Row>& field : fields) key.push_back(field.cell(row));
    if (const auto [entry, is_new] = groups.try_emplace(key, row); !is_new) add(entry->second, each);
  }
  std::vector<Row> rows;
  rows.reserve(groups.size());
  for (const auto& [key, row] : groups) rows.push_back(row);
  std::ranges::copy(figure_fields(), std::back_inserter(fields));
  return tabulate(fields, rows);
}

}  // namespace gpuacct
