#include <algorithm>

#include "gpuacct/base/text.h"
#include "page_sections.h"

namespace gpuacct::page {
namespace {

using RevenueRows = std::vector<const Revenue*>;

struct Earnings {
  Total cards;
  Total owned;
  Total sold;
  Total unsold;
  Total revenue;
  Total unsold_value;
  Total unpriced;
  bool has_assumed_cards = false;  ///< Some node's past is taken from the present, or from the hostname table.

  /// `revenue` rounds the unsold value of a group once, and its total is the sum of its rows as they are printed.
  Earnings(const RevenueRows& rows, bool is_total) {
    for (const Revenue* row : rows) {
      const OwnedHours& hours = row->hours;
      // Averages over times of different lengths would need more digits than a Fraction has.
      cards.add(row->cards ? std::optional(row->cards->rounded(6)) : std::nullopt);
      owned.add(hours.owned);
      sold.add(hours.sold);
      unsold.add(hours.unsold);
      revenue.add(row->revenue);
      unpriced.add(row->unpriced_hours);
      unsold_value.add(is_total && hours.unsold_value ? hours.unsold_value->rounded(2) : hours.unsold_value);
      has_assumed_cards = has_assumed_cards || row->sources.size() > row->sources.count(CapacitySource::history);
    }
    revenue.has_unknown = revenue.has_unknown || unpriced.has_unknown || unpriced.known > 0;
    if (rows.empty())
      revenue.has_unknown = sold.has_unknown = unsold.has_unknown = unsold_value.has_unknown = owned.has_unknown = true;
  }
};

std::vector<Fields> amount_fields(const Total& total, bool is_upper_bound) {
  Fields amount;
  const char* const bound = total.has_unknown ? (is_upper_bound ? "in part" : "at least")
                            : is_upper_bound  ? "up to"
                                              : "";
  amount.texts = {{"bound", total.value() ? bound : ""},
                  {"value", total.value() ? total.known.decimal(2, 2) : ""},
                  {"text", total.value() ? money_text(total.known) : "unknown"}};
  return {amount};
}

Fields earnings_fields(const Earnings& sum) {
  Fields fields;
  const bool has_share = !sum.unsold.has_unknown && !sum.owned.has_unknown && sum.owned.known > 0;
  const bool is_upper_bound = sum.has_assumed_cards && sum.unsold.known > 0;
  fields.texts = {{"cards", sum.cards.as_number()},
                  {"owned", sum.owned.as_number()},
                  {"sold", sum.sold.as_number()},
                  {"unsold", sum.unsold.as_number()},
                  {"share", has_share ? (sum.unsold.known * 100 / sum.owned.known).decimal(1, 1) + "%" : "unknown"},
                  {"share_bound", flag(has_share && is_upper_bound)},
                  {"unpriced", sum.unpriced.known > 0 ? sum.unpriced.as_number() : ""}};
  fields.lists["revenue"] = amount_fields(sum.revenue, false);
  fields.lists["unsold_value"] = amount_fields(sum.unsold_value, is_upper_bound);
  return fields;
}

/// A row for each product, with one for each of its clusters below it, and its bar in the chart.
void add_product_rows(const RevenueRows& rows, Fields& view) {
  std::map<Cell, RevenueRows> by_product;
  for (const Revenue* row : rows) by_product[product_name(row->product)].push_back(row);
  Fraction longest;
  for (const auto& [name, own] : by_product) {
    const Earnings sum(own, false);
    longest = std::max(longest, sum.revenue.known + sum.unsold_value.known);
  }
  Axis axis = axis_up_to(longest);
  view.lists["money_ticks"] = std::move(axis.ticks);
  for (const auto& [name, own] : by_product) {
    const Earnings sum(own, false);
    Fields product = earnings_fields(sum);
    put_link(product, "product", product_name(own.front()->product));
    put_link(product, "cluster", own.size() == 1 ? own.front()->cluster->name.str() : "");
    product.texts.insert(
        {{"revenue_size", sum.revenue.known > 0 ? percent_of(sum.revenue.known, axis.top) : ""},
         {"unsold_size", sum.unsold_value.known > 0 ? percent_of(sum.unsold_value.known, axis.top) : ""},
         {"is_open", flag(sum.revenue.has_unknown || sum.unsold_value.has_unknown)}});
    if (!product.texts["is_open"].empty()) view.texts["has_unknown_money"] = flag(true);
    for (const Revenue* row : own.size() > 1 ? own : RevenueRows())
      put_link(product.lists["places"].emplace_back(earnings_fields(Earnings({row}, false))), "cluster",
               row->cluster->name.str());
    view.lists["products"].push_back(std::move(product));
  }
}

/// Puts each note beside the figure that it limits. Only those that limit none are folded away.
void add_caveats(const Sheet& sheet, const MonthReport& report, const Choice& choice, const RevenueRows& rows,
                 Fields& view) {
  for (const Notes::Entry& note : report.notes.entries()) {
    const auto is_its = [&](const Revenue* row) { return row->cluster->name.str() == note.subject; };
    const bool has_rows = std::ranges::any_of(report.revenue, [&](const Revenue& row) { return is_its(&row); });
    const bool is_of_another =
        !choice.cluster.empty() && choice.cluster != note.subject && sheet.clusters.contains(note.subject);
    if (is_of_another || (has_rows && std::ranges::none_of(rows, is_its))) continue;
    const bool is_of_cards =
        note.code == "no-capacity-history" || note.code == "unknown-card-count" || note.code == "held-exceeds-capacity";
    const bool is_of_revenue =
        note.level != Notes::Level::note || note.code == "accepted-gap" || note.code == "late-data";
    const std::string place = is_of_cards ? "unsold" : is_of_revenue ? "revenue" : "other";
    view.lists[place + "_notes"].emplace_back().texts = {{"text", public_text_of_month(note)}};
    view.texts["has_" + place + "_notes"] = flag(true);
    // What is missing from the revenue, be it a cluster, some days or a rate, is missing from the unsold figures too.
    if (note.level == Notes::Level::incomplete)
      view.texts[place + "_incomplete"] = view.texts["unsold_incomplete"] = flag(true);
  }
}

Scope scope_of_cards(Symbol cluster, const std::optional<Product>& product) {
  return {off_or(cluster.str()), off_or(product_name(product))};
}

}  // namespace

void add_revenue(Sheet& sheet, const MonthReport& report, const Scope::Values& when) {
  if (report.days.empty()) return;
  std::map<Choice, RevenueRows> views;
  std::map<Choice, std::vector<const Occupancy*>> days;
  for (const Revenue& row : report.revenue) {
    const Scope scope = scope_of_cards(row.cluster->name, row.product);
    sheet.offer(scope);
    for (const Choice& choice : scope.choices()) views[choice].push_back(&row);
  }
  for (const Occupancy& row : report.days) {
    for (const Choice& choice : scope_of_cards(row.cluster->name, row.product).choices()) days[choice].push_back(&row);
  }
  // A cluster without any history has the note that says so.
  for (const Cluster& cluster : report.clusters) sheet.clusters.insert(without_mail_domains(cluster.name.str()));
  for (const Notes::Entry& note : report.notes.entries()) {
    if (note.level == Notes::Level::incomplete && sheet.clusters.contains(note.subject)) views[{note.subject}];
  }
  for (const auto& [choice, rows] : views) {
    Fields view = earnings_fields(Earnings(rows, true));
    view.texts.merge(
        row_for("", {.clusters = {choice.cluster}, .products = {choice.product}, .projects = {""}, .months = when})
            .texts);
    view.texts.insert({{"currency", report.currency},
                       {"is_closed", flag(report.closed_at.has_value())},
                       {"has_rows", flag(!rows.empty())}});
    view.lists["days_chart"] = {days_chart(days[choice], report, sheet.overview.zone)};
    add_product_rows(rows, view);
    add_caveats(sheet, report, choice, rows, view);
    sheet.fields.lists["revenues"].push_back(std::move(view));
  }
}

}  // namespace gpuacct::page
