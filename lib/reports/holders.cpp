#include "gpuacct/reports/holders.h"

#include <algorithm>
#include <map>
#include <set>

#include "columns.h"
#include "gpuacct/base/text.h"
#include "grouping.h"

namespace gpuacct {
namespace {

using namespace columns;

/// The different values that a row's holdings have.
template <typename Get>
Cell distinct(const Holder& row, const Get& get) {
  std::vector<std::string> values;
  std::set<std::string> seen;
  for (const Holding* holding : row.holdings) {
    std::string value = get(*holding);
    if (!value.empty() && seen.insert(value).second) values.push_back(std::move(value));
  }
  return join(values, ",");
}

template <typename Row>
void add_sum_fields(std::vector<Field<Row>>& fields) {
  constexpr Column cost{"cost_per_day", Kind::money, "At the present rates, before discounts; null without a rate",
                        Shown::optional, true};
  const std::vector<Field<Row>> sums{
      {summed("units", "The scheduler's own count; a slice or replica is 1", Shown::wide),
       [](const Row& r) -> Cell { return r.units; }},
      {summed("gpus", "Cards; a slice is its share of one"), [](const Row& r) -> Cell { return r.gpus; }},
      {cost, [](const Row& r) -> Cell { return r.cost_per_day; }}};
  fields.insert(fields.end(), sums.begin(), sums.end());
}

std::vector<Field<Holder>> holder_fields() {
  std::vector<Field<Holder>> fields{
      {cluster, [](const Holder& h) -> Cell { return h.cluster->name; }},
      {platform, [](const Holder& h) -> Cell { return to_string(h.cluster->platform); }},
      {project, [](const Holder& h) -> Cell { return h.first().project; }},
      {shown(user, Shown::optional), [](const Holder& h) -> Cell { return h.first().user; }},
      {owner_kind, [](const Holder& h) -> Cell { return h.owner().kind; }},
      {owner_workload, [](const Holder& h) -> Cell { return owner_name(h.first()); }},
      {node, [](const Holder& h) -> Cell { return h.nodes; }},
      {product, [](const Holder& h) -> Cell { return name_of(h.gpu.product); }},
      {model, [](const Holder& h) { return model_of(h.gpu.product); }},
      {shown(product_source, Shown::wide), [](const Holder& h) -> Cell { return to_string(h.gpu.source); }},
      {profile, [](const Holder& h) -> Cell { return h.gpu.profile; }}};
  add_sum_fields(fields);
  fields.insert(fields.end(),
                {{{"since", Kind::time, "When it got the GPUs, or began to wait", Shown::optional},
                  [](const Holder& h) -> Cell { return h.since; }},
                 {{"state", Kind::text, "running, starting, stopped, terminating or waiting", Shown::optional},
                  [](const Holder& h) { return distinct(h, [](const Holding& one) { return to_string(one.state); }); }},
                 {{"reason", Kind::text, "Why it waits or is not running, in the platform's words", Shown::wide},
                  [](const Holder& h) { return distinct(h, [](const Holding& one) { return one.reason; }); }},
                 {{"workload_ids", Kind::text,
                   "The pods, or the job or VM itself: the workload of usage, explain and efficiency", Shown::wide},
                  [](const Holder& h) { return distinct(h, [](const Holding& one) { return one.id; }); }},
                 {{"keep", Kind::flag, "True if it is marked gpuacct/keep", Shown::wide},
                  [](const Holder& h) -> Cell { return h.owner().keep; }},
                 {{"expires", Kind::time, "Its gpuacct/expires mark", Shown::wide},
                  [](const Holder& h) -> Cell { return h.owner().expires; }},
                 {{"stop", Kind::text, "The command that would free the GPUs", Shown::optional},
                  [](const Holder& h) -> Cell { return h.owner().stop.command; }},
                 {{"undo", Kind::text, "The command that would bring it back; null if there is none", Shown::wide},
                  [](const Holder& h) -> Cell { return h.owner().stop.undo; }}});
  return fields;
}

/// The columns that come after `currency`, so that the released ones keep their places.
std::vector<Field<Holder>> later_fields() {
  return {{{"until", Kind::time, "When its time limit ends it", Shown::wide},
           [](const Holder& h) -> Cell { return h.until; }},
          {{"queue", Kind::text, "Its queue, or its Slurm partition", Shown::wide},
           [](const Holder& h) { return distinct(h, [](const Holding& one) { return one.queue.str(); }); }}};
}

template <typename Row, typename Rows>
void append_columns(const std::vector<Field<Row>>& fields, const Rows& rows, Table& table) {
  for (const Field<Row>& field : fields) {
    table.columns.push_back(field.column);
    auto cells = table.rows.begin();
    for (const Row& row : rows) cells++->push_back(field.cell(row));
  }
}

struct Sum {
  const Holder* first = nullptr;
  std::set<std::pair<const Cluster*, OwnerKey>> workloads;
  Fraction units;
  std::optional<Fraction> gpus = Fraction();
  std::optional<Fraction> cost_per_day = Fraction();
  std::optional<Instant> since;

  void add(const Holder& holder) {
    if (first == nullptr) first = &holder;
    workloads.emplace(holder.cluster, OwnerKey(holder.first()));
    units += holder.units;
    add_known(gpus, holder.gpus);
    add_known(cost_per_day, holder.cost_per_day);
    if (holder.since && (!since || holder.since < since)) since = holder.since;
  }
};

std::vector<Field<Holder>> keys_of(const By& by) {
  std::vector<Field<Holder>> fields = holder_fields();
  fields.push_back(later_fields().back());
  by.add_labels<Holder>(fields, [](const Holder& h) -> const LabelSet& { return h.first().labels; });
  return by.keys(std::move(fields));
}

/// What is free of the cards that a group waits for. One that names no product could have any.
Counts supply_for(const Holder& waiter, const std::vector<Stock>& supply, const By& by) {
  StockSum sum;
  for (const Stock& stock : supply) {
    const auto& wanted = waiter.gpu.product;
    const bool is_wanted =
        !wanted ||
        (stock.product && (by.has("product") ? wanted->agrees(*stock.product) : wanted->model == stock.product->model));
    if (is_wanted && (!by.has("cluster") || stock.cluster == waiter.cluster)) sum.add(stock);
  }
  if (!waiter.cluster->topics.has(Topic::nodes)) sum.counts.free = sum.counts.free_whole = std::nullopt;
  return sum.counts;
}

Table grouped_table(const std::vector<Holder>& holders, const By& by) {
  const std::vector<Field<Holder>> keys = keys_of(by);
  std::vector<Field<Sum>> figures{{{"workloads", Kind::number, "How many owners"},
                                   [](const Sum& s) -> Cell { return std::int64_t{std::ssize(s.workloads)}; }}};
  add_sum_fields(figures);
  figures.push_back(
      {{"since", Kind::time, "The earliest", Shown::optional}, [](const Sum& s) -> Cell { return s.since; }});
  return tabulate(keys, figures, group_by<Sum>(keys, holders));
}

}  // namespace

const std::vector<std::string>& holder_groups() {
  static const std::vector<std::string> groups{"project", "user",    "kind",     "product", "model",
                                               "node",    "cluster", "platform", "queue",   "label:KEY"};
  return groups;
}

Table holders_table(const std::vector<Holder>& holders, const std::string& currency,
                    const std::vector<std::string>& by) {
  Table table = by.empty() ? tabulate(holder_fields(), holders) : grouped_table(holders, By(by));
  // A site without rates has no use for the column.
  if (std::ranges::any_of(holders, [](const Holder& holder) { return holder.cost_per_day.has_value(); }))
    table.columns[table.index_of("cost_per_day")].unknown = "?";
  table = with_currency(std::move(table), currency);
  if (by.empty()) append_columns(later_fields(), holders, table);
  return table;
}

Table waiting_table(const std::vector<Holder>& holders, const std::vector<Stock>& supply, const std::string& currency,
                    const std::vector<std::string>& by) {
  Table table = holders_table(holders, currency, by);
  for (Column& column : table.columns) {
    const auto idle = {"node", "state", "stop", "cost_per_day"};
    if (by.empty() && std::ranges::count(idle, column.name) > 0) column.shown = Shown::wide;
    if (column.name == "reason") column.shown = Shown::always;
    if (column.name == "product") column.unknown = "any";
    if (by.empty() && column.name == "queue") column.shown = Shown::optional;
  }
  if (!By(by).has("model")) return table;
  std::vector<Counts> free;
  std::map<std::pair<const Cluster*, std::optional<Product>>, Counts> known;
  for (const auto& [key, sum] : group_by<Sum>(keys_of(By(by)), holders)) {
    const auto [entry, is_new] = known.try_emplace({sum.first->cluster, sum.first->gpu.product});
    if (is_new) entry->second = supply_for(*sum.first, supply, By(by));
    free.push_back(entry->second);
  }
  append_columns<Counts>(
      {{{"free", Kind::number, "Cards and shares of that product that a new job could get", Shown::always, false, "?"},
        [](const Counts& c) -> Cell { return c.free; }},
       {{"free_whole", Kind::number, "Whole cards of it that a new job could get", Shown::always, false, "?"},
        [](const Counts& c) -> Cell { return c.free_whole; }}},
      free, table);
  return table;
}

}  // namespace gpuacct
