#include "gpuacct/reports/holders.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "columns.h"
#include "gpuacct/base/text.h"
#include "gpuacct/billing/charges.h"
#include "gpuacct/products/fallbacks.h"
#include "gpuacct/products/resolver.h"

namespace gpuacct {
namespace {

using namespace columns;

bool are_alike(const Gpu& left, const Gpu& right) {
  return left.product == right.product && left.profile == right.profile && left.worth == right.worth;
}

class Lister {
 public:
  Lister(const Cluster& each, const Terms& terms, Instant now, Filter& filter, std::vector<Holder>& rows)
      : cluster_(each),
        terms_(terms),
        now_(now),
        filter_(filter),
        rows_(rows),
        resolver_(Resolver::of_present(each, terms.hosts)) {}

  void add(const Holding& holding) {
    if (!filter_.keeps_project(holding.project)) return;
    std::vector<std::pair<Symbol, Share>> placed;
    std::vector<Share> whole;
    for (const Placement& placement : holding.placements) {
      for (const Share& share : resolver_.resolve(placement.nodes, placement.claims, now_)) {
        if (share.units.is_zero()) continue;
        placed.emplace_back(placement.nodes, share);
        const auto same = std::ranges::find_if(whole, [&](const Share& s) { return are_alike(s.gpu, share.gpu); });
        (same != whole.end() ? *same : whole.emplace_back(Share{share.gpu})).units += share.units;
      }
    }
    for (const auto& [nodes, share] : placed) {
      if (!filter_.keeps_nodes(nodes) || !filter_.keeps_product(share.gpu.product)) continue;
      fallbacks.record(nodes, share.gpu);
      Holder& row = row_for(holding, nodes, share.gpu);
      if (row.holdings.empty() || row.holdings.back() != &holding) row.holdings.push_back(&holding);
      row.gpu.source = std::max(row.gpu.source, share.gpu.source);
      row.units += share.units;
      add_known(row.gpus, share.cards());
      add_known(row.cost_per_day, cost_per_day(holding, share, whole));
      if (holding.since && (!row.since || holding.since < row.since)) row.since = holding.since;
    }
  }

  Fallbacks fallbacks;

 private:
  /// A workload is priced whole, as on an invoice, and each node bears its part.
  std::optional<Fraction> cost_per_day(const Holding& holding, const Share& part, const std::vector<Share>& whole) {
    const Quote quote = terms_.rates.quote({.cluster = cluster_.name,
                                            .platform = cluster_.platform,
                                            .partition = holding.partition,
                                            .product = part.gpu.product,
                                            .profile = part.gpu.profile,
                                            .size_known = part.gpu.worth.has_value()},
                                           now_);
    if (quote.rate == nullptr) return std::nullopt;
    const Share& all = *std::ranges::find_if(whole, [&](const Share& share) { return are_alike(share.gpu, part.gpu); });
    const Fraction weight = weight_of(all, whole);
    const Units units = units_for(*quote.rate, &all, holding.cpus * weight, holding.memory * weight);
    return units.count * part.units / all.units * to_hours(day) * quote.rate->price.per_hour;
  }

  Holder& row_for(const Holding& holding, Symbol nodes, const Gpu& gpu) {
    const auto [entry, is_new] = index_.try_emplace(
        {holding.project, holding.owner.kind, owner_name(holding), nodes, name_of(gpu.product), gpu.profile},
        rows_.size());
    if (is_new) rows_.push_back({.cluster = &cluster_, .nodes = nodes, .gpu = gpu});
    return rows_[entry->second];
  }

  const Cluster& cluster_;
  const Terms& terms_;
  Instant now_;
  Filter& filter_;
  std::vector<Holder>& rows_;
  Resolver resolver_;
  std::map<std::tuple<Symbol, Symbol, std::string, Symbol, Symbol, Symbol>, std::size_t> index_;
};

void put_in_order(std::vector<Holder>& rows) {
  std::ranges::stable_sort(rows, [](const Holder& left, const Holder& right) {
    if (left.cluster != right.cluster) return left.cluster < right.cluster;
    if (left.first().project != right.first().project) return left.first().project < right.first().project;
    if (owner_name(left.first()) != owner_name(right.first()))
      return natural_less(owner_name(left.first()), owner_name(right.first()));
    return natural_less(left.nodes.str(), right.nodes.str());
  });
}

/// The different values that a row's holdings have.
template <typename Get>
Cell distinct(const Holder& row, const Get& get) {
  std::vector<std::string> values;
  for (const Holding* holding : row.holdings) {
    std::string value = get(*holding);
    if (!value.empty() && std::ranges::count(values, value) == 0) values.push_back(std::move(value));
  }
  return join(values, ",");
}

template <typename Row>
void add_sum_fields(std::vector<Field<Row>>& fields) {
  constexpr Column cost{"cost_per_day", Kind::money, "At the present rates, before discounts; null without a rate",
                        Shown::optional, true};
  fields.insert(fields.end(),
                {{summed("units", "The scheduler's own count; a slice or replica is 1", Shown::wide),
                  [](const Row& r) -> Cell { return r.units; }},
                 {summed("gpus", "Cards; a slice is its share of one"), [](const Row& r) -> Cell { return r.gpus; }},
                 {cost, [](const Row& r) -> Cell { return r.cost_per_day; }}});
}

std::vector<Field<Holder>> holder_fields() {
  std::vector<Field<Holder>> fields{
      {cluster, [](const Holder& h) -> Cell { return h.cluster->name; }},
      {platform, [](const Holder& h) -> Cell { return to_string(h.cluster->platform); }},
      {project, [](const Holder& h) -> Cell { return h.first().project; }},
      {shown(user, Shown::optional), [](const Holder& h) -> Cell { return h.first().user; }},
      {{"kind", Kind::text, "What the top owner is: workbench, model-server, job, deployment, vm, pod, ..."},
       [](const Holder& h) -> Cell { return h.owner().kind; }},
      {{"workload", Kind::text, "The top owner's name, or the job's number"},
       [](const Holder& h) -> Cell { return owner_name(h.first()); }},
      {node, [](const Holder& h) -> Cell { return h.nodes; }},
      {product, [](const Holder& h) -> Cell { return name_of(h.gpu.product); }},
      {model, [](const Holder& h) { return model_of(h.gpu.product); }},
      {shown(product_source, Shown::wide), [](const Holder& h) -> Cell { return to_string(h.gpu.source); }},
      {profile, [](const Holder& h) -> Cell { return h.gpu.profile; }}};
  add_sum_fields(fields);
  fields.insert(
      fields.end(),
      {{{"since", Kind::time, "When it got the GPUs, or began to wait", Shown::optional},
        [](const Holder& h) -> Cell { return h.since; }},
       {{"state", Kind::text, "running, starting, stopped, terminating, reserved or waiting", Shown::optional},
        [](const Holder& h) { return distinct(h, [](const Holding& one) { return to_string(one.state); }); }},
       {{"reason", Kind::text, "Why it waits or is not running, in the platform's words", Shown::wide},
        [](const Holder& h) { return distinct(h, [](const Holding& one) { return one.reason; }); }},
       {{"ids", Kind::text, "The pods, or the job or VM itself", Shown::wide},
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

struct Group {
  std::vector<Cell> key;
  std::set<std::tuple<const Cluster*, Symbol, std::string>> workloads;
  Fraction units;
  std::optional<Fraction> gpus = Fraction();
  std::optional<Fraction> cost_per_day = Fraction();
  std::optional<Instant> since;
};

Table grouped_table(const std::vector<Holder>& holders, const std::vector<std::string>& by) {
  const auto wants = [&](std::string_view key) { return std::ranges::count(by, key) > 0; };
  std::vector<Field<Holder>> keys = holder_fields();
  // Projects and nodes of one name in two clusters are not the same.
  std::erase_if(keys, [&](const Field<Holder>& field) {
    return !wants(field.column.name) && !(field.column.name == "cluster" && (wants("project") || wants("node")));
  });
  std::map<std::vector<Cell>, Group> groups;
  for (const Holder& holder : holders) {
    std::vector<Cell> key;
    key.reserve(keys.size());
    for (const Field<Holder>& field : keys) key.push_back(field.cell(holder));
    Group& group = groups.try_emplace(key, Group{key}).first->second;
    group.workloads.emplace(holder.cluster, holder.first().project, describe_owner(holder.first()));
    group.units += holder.units;
    add_known(group.gpus, holder.gpus);
    add_known(group.cost_per_day, holder.cost_per_day);
    if (holder.since && (!group.since || holder.since < group.since)) group.since = holder.since;
  }
  std::vector<Group> rows;
  rows.reserve(groups.size());
  for (auto& [key, group] : groups) rows.push_back(std::move(group));
  std::vector<Field<Group>> fields{{{"workloads", Kind::number, "How many owners"},
                                    [](const Group& g) -> Cell { return std::int64_t{std::ssize(g.workloads)}; }}};
  add_sum_fields(fields);
  fields.insert(fields.end(), {{{"since", Kind::time, "The earliest", Shown::optional},
                                [](const Group& g) -> Cell { return g.since; }}});
  Table table = tabulate(fields, rows);
  auto place = table.columns.begin();
  for (const auto& [column, cell] : keys)
    place = table.columns.insert(place, wants(column.name) ? shown(column, Shown::always) : column) + 1;
  for (std::size_t row = 0; row < rows.size(); ++row)
    table.rows[row].insert(table.rows[row].begin(), rows[row].key.begin(), rows[row].key.end());
  return table;
}

}  // namespace

const std::string& owner_name(const Holding& holding) {
  return holding.owner.name.empty() ? holding.id : holding.owner.name;
}

std::string describe_owner(const Holding& holding) {
  return (holding.owner.kind.empty() ? "" : holding.owner.kind.str() + " ") + owner_name(holding);
}

std::vector<Holder> list_holders(std::span<const Cluster> clusters, const Terms& terms, Instant now, Filter& filter,
                                 Notes& notes) {
  std::vector<Holder> rows;
  for (const Cluster& each : clusters) {
    const std::size_t start = rows.size();
    Lister lister(each, terms, now, filter, rows);
    for (const Holding& holding : each.holdings) lister.add(holding);
    const auto is_open = [](const Holder& row) { return !row.nodes.empty() && !row.gpu.cut.is_settled(); };
    if (!each.topics.has(Topic::nodes) && std::ranges::any_of(std::span(rows).subspan(start), is_open)) {
      notes.note("{}: without the nodes, products may be unknown and a slice may pass for a card; add '{}'",
                 each.name.str(), each.topics.command(Topic::nodes));
    }
    lister.fallbacks.report(each.name, Notes::Level::incomplete, notes);
    if (each.topics.has(Topic::nodes) && !each.topics.has(Topic::holdings)) {
      notes.incomplete("{}: the input does not say who holds its GPUs; add '{}'", each.name.str(),
                       each.topics.command(Topic::holdings));
    }
  }
  put_in_order(rows);
  return rows;
}

std::vector<Holder> list_waiting(std::span<const Cluster> clusters, const Terms& terms, Instant now, Filter& filter) {
  std::vector<Holder> rows;
  for (const Cluster& each : clusters) {
    Lister lister(each, terms, now, filter, rows);
    for (const Holding& holding : each.waiting) lister.add(holding);
  }
  put_in_order(rows);
  return rows;
}

const std::vector<std::string>& holder_groups() {
  static const std::vector<std::string> groups{"project", "user", "kind", "product", "node", "cluster"};
  return groups;
}

Table holders_table(const std::vector<Holder>& holders, const std::vector<std::string>& by) {
  return by.empty() ? tabulate(holder_fields(), holders) : grouped_table(holders, by);
}

Table waiting_table(const std::vector<Holder>& holders, const std::vector<std::string>& by) {
  Table table = holders_table(holders, by);
  for (Column& column : table.columns) {
    const auto idle = {"node", "state", "stop", "cost_per_day"};
    if (by.empty() && std::ranges::count(idle, column.name) > 0) column.shown = Shown::wide;
    if (column.name == "reason") column.shown = Shown::always;
    if (column.name == "product") column.unknown = "any";
  }
  return table;
}

}  // namespace gpuacct
