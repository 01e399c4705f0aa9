#include <algorithm>
#include <map>

#include "columns.h"
#include "gpuacct/base/text.h"
#include "gpuacct/reports/invoice.h"

namespace gpuacct {
namespace {

using namespace columns;

/// One project in one invoice.
struct Side {
  std::optional<Fraction> cost = Fraction();
  std::optional<Fraction> gpu_hours = Fraction();
  std::map<std::string, Fraction> hours_by_item;
  std::map<std::string, Fraction> amounts_by_item;  ///< Of the lines without hours.
  std::string missing;                              ///< Why nothing is known, if so.
};

struct ComparedLine {
  Symbol cluster;
  Symbol project;
  Platform platform;
  std::string currency;
  Side now;
  Side before;

  [[nodiscard]] std::optional<Fraction> change() const {
    return now.cost && before.cost ? std::optional(*now.cost - *before.cost) : std::nullopt;
  }
};

void add_to_side(const InvoiceLine& line, Side& side) {
  add_known(side.cost, line.cost ? std::optional(line.cost->amount()) : std::nullopt);
  add_known(side.gpu_hours, line.gpu_hours);
  if (!line.has_hours()) {
    side.amounts_by_item[line.item.str()] += line.owed().value_or(0);
    return;
  }
  const std::string price = line.rate ? " at " + line.rate->per_hour.exact() : " unpriced";
  side.hours_by_item[line.item.str() + price + (line.adjusts.empty() ? "" : " for " + line.adjusts)] += line.hours;
}

Side empty_side(const Compared& invoice, Symbol name) {
  if (name.empty() || !invoice.clusters || invoice.clusters->contains(name)) return {};
  return {.cost = std::nullopt, .gpu_hours = std::nullopt, .missing = "no data for " + invoice.name};
}

Cell describe(const ComparedLine& row) {
  if (!row.before.missing.empty()) return row.before.missing;
  if (!row.now.missing.empty()) return row.now.missing;
  if (row.before.hours_by_item.empty() && row.before.amounts_by_item.empty()) return "new";
  if (row.now.hours_by_item.empty() && row.now.amounts_by_item.empty()) return "gone";
  std::vector<std::string> parts;
  for (const auto field : {&Side::hours_by_item, &Side::amounts_by_item}) {
    std::map<std::string, Fraction> changes = row.now.*field;
    for (const auto& [item, figure] : row.before.*field) changes[item] -= figure;
    for (const auto& [item, change] : changes) {
      const std::string figure = field == &Side::hours_by_item ? change.decimal(4) + " h" : change.decimal(2, 2);
      if (!change.is_zero()) parts.push_back(fmt::format("{}: {}{}", item, change > 0 ? "+" : "", figure));
    }
  }
  return join(parts, "; ");
}

Cell percent(const ComparedLine& row) {
  const auto change = row.change();
  return change && row.before.cost > 0 ? Cell((*change * 100 / row.before.cost.value_or(1)).rounded(1)) : Cell();
}

}  // namespace

Table comparison_table(const Compared& now, const Compared& before) {
  std::map<std::pair<Symbol, Symbol>, ComparedLine> projects;
  const auto row_of = [&](const InvoiceLine& line) -> ComparedLine& {
    ComparedLine row{line.cluster, line.project, line.platform, line.currency};
    row.now = empty_side(now, line.cluster);
    row.before = empty_side(before, line.cluster);
    return projects.try_emplace({line.cluster, line.project}, std::move(row)).first->second;
  };
  for (const InvoiceLine& line : now.lines) add_to_side(line, row_of(line).now);
  for (const InvoiceLine& line : before.lines) add_to_side(line, row_of(line).before);
  std::vector<ComparedLine> rows;
  rows.reserve(projects.size());
  for (auto& [key, row] : projects) rows.push_back(std::move(row));
  std::ranges::stable_sort(rows, std::greater(), [](const ComparedLine& row) {
    const Fraction change = row.change().value_or(0);
    return std::pair(!row.change(), std::max(change, -change));
  });
  return tabulate<ComparedLine>(
      {{cluster, [](const ComparedLine& r) -> Cell { return r.cluster; }},
       {project, [](const ComparedLine& r) -> Cell { return r.project; }},
       {summed("previous_cost", "With --compare: in the month compared with", Shown::always, Kind::money),
        [](const ComparedLine& r) -> Cell { return r.before.cost; }},
       {summed("cost", "In the period, with the adjustments that it carries", Shown::always, Kind::money),
        [](const ComparedLine& r) -> Cell { return r.now.cost; }},
       {summed("change", "With --compare: the cost less the previous cost", Shown::always, Kind::money),
        [](const ComparedLine& r) -> Cell { return r.change(); }},
       {{"change_percent", Kind::number, "With --compare: the change as a percentage of the previous cost",
         Shown::optional},
        percent},
       {summed("previous_gpu_hours", "With --compare: in the month compared with", Shown::wide),
        [](const ComparedLine& r) -> Cell { return r.before.gpu_hours; }},
       {summed("gpu_hours", "In the period", Shown::wide),
        [](const ComparedLine& r) -> Cell { return r.now.gpu_hours; }},
       {{"note", Kind::text, "new, gone, no data, or the items whose hours changed"}, describe},
       {platform, [](const ComparedLine& r) -> Cell { return r.cluster.empty() ? "" : to_string(r.platform); }},
       {{"currency", Kind::text, "From the configuration", Shown::wide},
        [](const ComparedLine& r) -> Cell { return r.currency; }}},
      rows);
}

}  // namespace gpuacct
