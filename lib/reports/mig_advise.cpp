#include "gpuacct/reports/mig_advise.h"

#include <algorithm>
#include <map>

#include "gpuacct/base/text.h"
#include "use_columns.h"

namespace gpuacct {
namespace {

using namespace columns;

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

Table advice_table(const std::vector<Advice>& advice, const std::string& currency) {
  using Row = Advice;
  const std::vector<Field<Row>> fields{
      {cluster, [](const Row& r) -> Cell { return r.workload.cluster->name; }},
      {platform, [](const Row& r) -> Cell { return to_string(r.workload.cluster->platform); }},
      {shown(project, Shown::optional), [](const Row& r) -> Cell { return r.workload.project; }},
      {shown(user, Shown::wide), [](const Row& r) -> Cell { return r.workload.user; }},
      {workload, [](const Row& r) -> Cell { return r.workload.workload; }},
      {shown(node, Shown::wide), [](const Row& r) { return nodes_of(r.workload); }},
      {shown(product, Shown::optional), [](const Row& r) -> Cell { return name_of(r.workload.product); }},
      {summed("gpu_hours", "Cards times hours held", Shown::wide),
       [](const Row& r) { return in_hours(r.workload.use.gpu_seconds); }},
      {shown(memory_peak_mib, Shown::wide), [](const Row& r) { return peak_memory(r.workload.use); }},
      {measured("compute_percent", "The activity it is judged by: the 95th percentile, or the highest of Slurm's peaks",
                Shown::wide),
       [](const Row& r) { return in_percent(r.activity); }},
      {{"readings", Kind::text, "Where the activity is from: samples or peaks", Shown::wide},
       [](const Row& r) { return kind_of_readings(r.workload.use); }},
      {{"verdict", Kind::text,
        "fits, too-large, too-busy, several-gpus, no-mig, too-few-readings, not-whole or unknown-card"},
       [](const Row& r) -> Cell { return to_string(r.verdict); }},
      {{"slice_profile", Kind::text, "The smallest slice that holds it"},
       [](const Row& r) { return r.shape != nullptr ? Cell(r.shape->names.front()) : Cell(); }},
      {summed("cost", "What its time cost, before the invoice's rounding", Shown::wide, Kind::money),
       [](const Row& r) -> Cell { return r.cost; }},
      {{"slice_cost", Kind::money, "What it would have cost on the slice", Shown::wide},
       [](const Row& r) -> Cell { return r.slice_cost; }},
      {{"saving", Kind::money, "The difference"}, [](const Row& r) -> Cell { return r.saving(); }},
      {{"reason", Kind::text, "The figures behind the verdict; memory includes the headroom"},
       [](const Row& r) -> Cell { return r.reason; }}};
  return with_currency(tabulate(fields, advice), currency);
}

Table plan_table(const std::vector<MigPlan>& plans, const std::string& currency) {
  using Row = MigPlan;
  const auto money = [](std::string_view name, std::string_view help, Shown how = Shown::always) {
    return summed(name, help, how, Kind::money);
  };
  const std::vector<Field<Row>> fields{
      {cluster, [](const Row& r) -> Cell { return r.cluster->name; }},
      {platform, [](const Row& r) -> Cell { return to_string(r.cluster->platform); }},
      {product, [](const Row& r) -> Cell { return r.product.name; }},
      {summed("workloads", "Those that fit a slice", Shown::optional),
       [](const Row& r) -> Cell { return r.workloads; }},
      {summed("gpus_now", "The most cards that they held at once", Shown::optional),
       [](const Row& r) -> Cell { return r.cards_now; }},
      {summed("gpus_split", "The cards that carry their slices", Shown::wide),
       [](const Row& r) -> Cell { return std::int64_t{std::ssize(r.layouts)}; }},
      {summed("gpus_freed", "The difference"), [](const Row& r) -> Cell { return r.cards_freed(); }},
      {money("saving", "What the users save in the period, and the site loses"),
       [](const Row& r) -> Cell { return r.saving; }},
      {{"occupancy_percent", Kind::number, "The part of the period for which the freed cards are taken to be sold",
        Shown::wide},
       [](const Row& r) { return in_percent(r.occupancy); }},
      {money("resale", "What the freed cards then earn"), [](const Row& r) -> Cell { return r.resale(); }},
      {money("net", "The resale minus the saving"), [](const Row& r) -> Cell { return r.net(); }},
      {{"break_even_percent", Kind::number, "The occupancy at which the net is 0", Shown::optional},
       [](const Row& r) { return in_percent(r.break_even()); }},
      {{"layouts", Kind::text, "How many cards get each set of slices"}, describe_layouts}};
  return with_currency(tabulate(fields, plans), currency);
}

std::string mig_parted_yaml(const std::vector<MigPlan>& plans, std::optional<std::int64_t> cards_per_node,
                            Notes& notes) {
  std::string text;
  for (const MigPlan& plan : plans) {
    const std::string name = label_value(plan.cluster->name.str().substr(0, 24) + "-" + plan.product.name.str());
    const auto known = cards_per_node ? cards_per_node : plan.cards_per_node;
    if (!known && plan.layouts.size() > 1) {
      notes.incomplete({"unknown-card-count", plan.cluster->name},
                       "{}: the number of cards in a node is unknown, so all {} are in one entry; give --gpus-per-node",
                       plan.cluster->name.str(), plan.layouts.size());
    }
    const auto cards = static_cast<std::size_t>(known.value_or(std::ssize(plan.layouts)));
    for (std::size_t first = 0; first < plan.layouts.size(); first += cards) {
      const auto layouts = std::span(plan.layouts).subspan(first, std::min(cards, plan.layouts.size() - first));
      text += fmt::format("  gpuacct-{}-{}:\n{}", name, first / cards + 1, node_entry(layouts, cards));
    }
  }
  if (!text.empty()) return "# Each entry is for one node.\nversion: v1\nmig-configs:\n" + text;
  // mig-parted refuses an empty list, and would apply a lone entry that turns MIG off to cards that are split now.
  notes.note({"empty-mig-plan"},
             "the plan splits no card, so there is no configuration to print; leave out --emit-config to see why");
  return text;
}

}  // namespace gpuacct
