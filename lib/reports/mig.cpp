#include "gpuacct/reports/mig.h"

#include <algorithm>
#include <map>

#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "gpuacct/output/render.h"
#include "use_columns.h"

namespace gpuacct {
namespace {

using namespace columns;

std::vector<std::pair<std::string_view, std::string>> scope_of(const Rate& rate) {
  std::vector<std::pair<std::string_view, std::string>> scope;
  if (rate.platform) scope.emplace_back("platform", to_string(*rate.platform));
  if (!rate.cluster.empty()) scope.emplace_back("cluster", rate.cluster.str());
  if (!rate.partition.empty()) scope.emplace_back("partition", rate.partition.str());
  return scope;
}

Cell describe_scope(const Rate& rate) {
  std::vector<std::string> parts;
  for (const auto& [key, value] : scope_of(rate)) parts.push_back(fmt::format("{} {}", key, value));
  return join(parts, ", ");
}

/// The count of each profile, largest first.
std::vector<std::pair<std::string, std::int64_t>> counts_of(const MigLayout& layout) {
  std::map<const MigShape*, std::int64_t, std::greater<>> counts;
  for (const MigShape* shape : layout) ++counts[shape];
  std::vector<std::pair<std::string, std::int64_t>> named;
  named.reserve(counts.size());
  for (const auto& [shape, count] : counts) named.emplace_back(shape->names.front().str(), count);
  return named;
}

/// `2 x (7 x 1g.5gb), 1 x (3g.20gb + 2 x 1g.5gb)`.
Cell describe_layouts(const MigPlan& plan) {
  std::map<std::string, std::int64_t> cards;
  for (const MigLayout& layout : plan.layouts) {
    std::vector<std::string> parts;
    for (const auto& [name, count] : counts_of(layout))
      parts.push_back(count == 1 ? name : fmt::format("{} x {}", count, name));
    ++cards[join(parts, " + ")];
  }
  std::vector<std::string> parts;
  parts.reserve(cards.size());
  for (const auto& [layout, count] : cards) parts.push_back(fmt::format("{} x ({})", count, layout));
  return join(parts, ", ");
}

/// A configuration's name becomes the value of a node's label.
std::string label_value(std::string_view text) {
  std::string value = lower(text);
  std::ranges::replace_if(value, [](char c) { return !is_letter(c) && !is_digit(c); }, '-');
  return value;
}

std::string node_entry(std::span<const MigLayout> layouts, std::size_t cards) {
  std::string text;
  for (std::size_t card = 0; card < layouts.size(); ++card) {
    text += fmt::format("    - devices: [{}]\n      mig-enabled: true\n      mig-devices:\n", card);
    for (const auto& [name, count] : counts_of(layouts[card])) text += fmt::format("        \"{}\": {}\n", name, count);
  }
  std::vector<std::string> whole;
  for (std::size_t card = layouts.size(); card < cards; ++card) whole.push_back(std::to_string(card));
  if (!whole.empty()) text += fmt::format("    - devices: [{}]\n      mig-enabled: false\n", join(whole, ", "));
  return text;
}

}  // namespace

Table slice_price_table(const std::vector<SlicePrice>& prices) {
  using Row = SlicePrice;
  const bool scoped = std::ranges::any_of(prices, [](const Row& r) { return !scope_of(r.whole).empty(); });
  const std::vector<Field<Row>> fields{
      {product, [](const Row& r) -> Cell { return name_of(r.whole.product); }},
      {{"scope", Kind::text, "The platform, cluster or partition that the rate is for",
        scoped ? Shown::always : Shown::wide},
       [](const Row& r) { return describe_scope(r.whole); }},
      {{"profile", Kind::text, "The slice"}, [](const Row& r) -> Cell { return r.profile; }},
      {{"per_card", Kind::number, "How many fit on a card"}, [](const Row& r) -> Cell { return r.per_card; }},
      {{"card_rate", Kind::number, "The price of an hour of the whole card", Shown::wide},
       [](const Row& r) -> Cell { return r.card_rate(); }},
      {{"compute_share", Kind::number, "Its part of the card's compute slices", Shown::optional},
       [](const Row& r) -> Cell { return r.compute_share; }},
      {{"memory_share", Kind::number, "Its part of the card's memory slices", Shown::optional},
       [](const Row& r) -> Cell { return r.memory_share; }},
      {{"price", Kind::exact, "Of an hour of one slice, by --basis and with the premium"},
       [](const Row& r) -> Cell { return r.price(); }},
      {{"price_by_compute", Kind::exact, "The price if the basis were compute", Shown::wide},
       [](const Row& r) -> Cell { return r.price_at(r.compute_share); }},
      {{"price_by_memory", Kind::exact, "The price if the basis were memory", Shown::wide},
       [](const Row& r) -> Cell { return r.price_at(r.memory_share); }},
      {{"card_earns", Kind::exact, "An hour of a card that is sold out as this profile"},
       [](const Row& r) -> Cell { return r.price() * r.per_card; }},
      {{"of_whole", Kind::number, "That against an hour of the whole card"},
       [](const Row& r) -> Cell { return r.yield(); }},
      {{"break_even", Kind::number, "Percent of the slices that must be sold to match a whole card; over 100 is never"},
       [](const Row& r) { return in_percent(1 / r.yield()); }}};
  return tabulate(fields, prices);
}

std::string slice_rates_yaml(const std::vector<SlicePrice>& prices) {
  std::string text =
      "# Add these to the rates for whole cards. Give each a 'from', or it also prices months that are past.\nrates:\n";
  for (const SlicePrice& slice : prices) {
    const Rate& whole = slice.whole;
    text += fmt::format("  - product: {}\n    profile: {}\n    rate: {}\n", name_of(whole.product).str(),
                        slice.profile.str(), slice.price().decimal(4));
    const Fraction part = slice.share / whole.gpus;
    if (whole.cpus) text += fmt::format("    cpus: {}\n", ((*whole.cpus * part * 100).ceil() / 100).decimal(2));
    if (whole.memory) text += fmt::format("    memory: {}Mi\n", (*whole.memory * part / mebibyte).ceil().decimal(0));
    for (const auto& [key, value] : scope_of(whole)) text += fmt::format("    {}: {}\n", key, json_string(value));
    if (whole.when.start != distant_past) text += fmt::format("    from: {}\n", rfc3339(whole.when.start));
    if (whole.when.end != distant_future) text += fmt::format("    until: {}\n", rfc3339(whole.when.end));
  }
  return text;
}

Table advice_table(const std::vector<Advice>& advice) {
  using Row = Advice;
  const std::vector<Field<Row>> fields{
      {cluster, [](const Row& r) -> Cell { return r.workload.cluster->name; }},
      {shown(project, Shown::optional), [](const Row& r) -> Cell { return r.workload.project; }},
      {shown(user, Shown::wide), [](const Row& r) -> Cell { return r.workload.user; }},
      {workload, [](const Row& r) -> Cell { return r.workload.workload; }},
      {shown(node, Shown::wide), [](const Row& r) { return nodes_of(r.workload); }},
      {shown(product, Shown::optional), [](const Row& r) -> Cell { return name_of(r.workload.product); }},
      {summed("gpu_hours", "Cards times hours held", Shown::wide),
       [](const Row& r) { return in_hours(r.workload.use.gpu_seconds); }},
      {shown(memory_peak_mib, Shown::wide), [](const Row& r) { return peak_memory(r.workload.use); }},
      {measured("activity", "Percent: the 95th percentile of samples, or the highest of Slurm's peaks", Shown::wide),
       [](const Row& r) { return in_percent(r.activity); }},
      {{"readings", Kind::text, "Which of the two that is: samples or peaks", Shown::wide},
       [](const Row& r) { return kind_of_readings(r.workload.use); }},
      {{"verdict", Kind::text,
        "fits, too-large, too-busy, several-gpus, no-mig, too-few-readings, not-whole or unknown-card"},
       [](const Row& r) -> Cell { return to_string(r.verdict); }},
      {{"profile", Kind::text, "The smallest slice that holds it"},
       [](const Row& r) { return r.shape != nullptr ? Cell(r.shape->names.front()) : Cell(); }},
      {summed("cost", "What its time cost, before the invoice's rounding", Shown::wide, Kind::money),
       [](const Row& r) -> Cell { return r.cost; }},
      {{"slice_cost", Kind::money, "What it would have cost on the slice", Shown::wide},
       [](const Row& r) -> Cell { return r.slice_cost; }},
      {{"saving", Kind::money, "The difference"}, [](const Row& r) -> Cell { return r.saving(); }},
      {{"reason", Kind::text, "The figures behind the verdict; memory includes the headroom"},
       [](const Row& r) -> Cell { return r.reason; }}};
  return tabulate(fields, advice);
}

Table plan_table(const std::vector<MigPlan>& plans) {
  using Row = MigPlan;
  const auto money = [](std::string_view name, std::string_view help, Shown how = Shown::always) {
    return summed(name, help, how, Kind::money);
  };
  const std::vector<Field<Row>> fields{
      {cluster, [](const Row& r) -> Cell { return r.cluster->name; }},
      {product, [](const Row& r) -> Cell { return r.product.name; }},
      {summed("workloads", "Those that fit a slice", Shown::optional),
       [](const Row& r) -> Cell { return r.workloads; }},
      {summed("cards_now", "The most cards that they held at once", Shown::optional),
       [](const Row& r) -> Cell { return r.cards_now; }},
      {summed("cards_split", "The cards that carry their slices", Shown::wide),
       [](const Row& r) -> Cell { return std::int64_t{std::ssize(r.layouts)}; }},
      {summed("cards_freed", "The difference"), [](const Row& r) -> Cell { return r.cards_freed(); }},
      {money("users_save", "In the period"), [](const Row& r) -> Cell { return r.saving; }},
      {money("site_loses", "The same amount", Shown::optional), [](const Row& r) -> Cell { return r.saving; }},
      {{"occupancy", Kind::number, "Percent of the period for which the freed cards are taken to be sold", Shown::wide},
       [](const Row& r) { return in_percent(r.occupancy); }},
      {money("resale", "What the freed cards then earn"), [](const Row& r) -> Cell { return r.resale(); }},
      {money("net", "The resale less the loss"), [](const Row& r) -> Cell { return r.net(); }},
      {{"break_even", Kind::number, "The occupancy at which the net is 0", Shown::optional},
       [](const Row& r) { return in_percent(r.break_even()); }},
      {{"layouts", Kind::text, "The cards, by what is on them"}, describe_layouts}};
  return tabulate(fields, plans);
}

std::string mig_parted_yaml(const std::vector<MigPlan>& plans, std::optional<std::int64_t> cards_per_node,
                            Notes& notes) {
  std::string text;
  for (const MigPlan& plan : plans) {
    const std::string name = label_value(plan.cluster->name.str().substr(0, 24) + "-" + plan.product.name.str());
    const auto known = cards_per_node ? cards_per_node : plan.cards_per_node;
    if (!known && plan.layouts.size() > 1) {
      notes.warn("{}: the number of cards in a node is unknown, so all {} are in one entry; give --cards-per-node",
                 plan.cluster->name.str(), plan.layouts.size());
    }
    const auto cards = static_cast<std::size_t>(known.value_or(std::ssize(plan.layouts)));
    for (std::size_t first = 0; first < plan.layouts.size(); first += cards) {
      const auto layouts = std::span(plan.layouts).subspan(first, std::min(cards, plan.layouts.size() - first));
      text += fmt::format("  gpuacct-{}-{}:\n{}", name, first / cards + 1, node_entry(layouts, cards));
    }
  }
  return "# Each entry is for one node.\nversion: v1\nmig-configs:" + (text.empty() ? " {}\n" : "\n" + text);
}

}  // namespace gpuacct
