#include "gpuacct/reports/inventory.h"

#include <algorithm>
#include <map>
#include <set>

#include "columns.h"
#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "gpuacct/products/fallbacks.h"

namespace gpuacct {
namespace {

using namespace columns;

std::set<Symbol> nodes_of_kept_projects(const Cluster& cluster, Filter& filter) {
  std::set<Symbol> nodes;
  for (const Holding& holding : cluster.holdings) {
    if (!filter.keeps_project(holding.project)) continue;
    for (const Placement& placement : holding.placements) {
      for (const std::string& host : expand_hostlist(placement.nodes.str())) nodes.emplace(host);
    }
  }
  return nodes;
}

void add_cluster(const Cluster& cluster, const HostTable& hosts, Instant now, Filter& filter, std::vector<Stock>& all,
                 Notes& notes) {
  const bool by_project = !filter.values().projects.empty();
  if (by_project && !cluster.topics.has(Topic::holdings)) {
    notes.incomplete("{}: --project needs to know who holds what; add the output of '{}'", cluster.name.str(),
                     cluster.topics.command(Topic::holdings));
  }
  const std::set<Symbol> in_use = by_project ? nodes_of_kept_projects(cluster, filter) : std::set<Symbol>();
  Fallbacks fallbacks;
  std::vector<std::string> silent;
  std::vector<std::string> use_unknown;
  std::vector<std::string> uncounted;
  for (const Node& node : cluster.nodes) {
    if (!filter.keeps_nodes(node.name) || (by_project && !in_use.contains(node.name))) continue;
    std::vector<Stock> stocks = take_stock(cluster, node, hosts, now);
    if (stocks.empty() && node.shows_gpus) silent.push_back(node.name.str());
    for (Stock& stock : stocks) {
      if (!filter.keeps_product(stock.product)) continue;
      for (const Supply& supply : stock.supplies) fallbacks.record(node.name, supply.gpu);
      if (!stock.counts.units_allocated) use_unknown.push_back(node.name.str());
      if (!stock.counts.units) uncounted.push_back(node.name.str());
      all.push_back(std::move(stock));
    }
  }
  fallbacks.report(cluster.name, Notes::Level::incomplete, notes);
  if (!silent.empty()) {
    notes.warn(
        "{}: there are signs of GPUs on {}, but none is offered or counted; add the ResourceSlices if they go "
        "through DRA, or state 'gpus' in the hostname table",
        cluster.name.str(), describe_hosts(silent));
  }
  if (!uncounted.empty()) {
    notes.incomplete("{}: nothing says how many cards there are on {}; state 'gpus' in the hostname table",
                     cluster.name.str(), describe_hosts(uncounted));
  }
  if (!use_unknown.empty()) {
    const Topic topic = cluster.topics.command(Topic::nodes).empty() ? Topic::holdings : Topic::nodes;
    const std::string& command = cluster.topics.command(topic);
    notes.note("{}: the input does not say what is held on {}, so 'allocated' and 'free' are unknown{}",
               cluster.name.str(), describe_hosts(use_unknown), command.empty() ? "" : "; '" + command + "' does");
  }
}

/// `1g.5gb 2/9, 3g.20gb 1/1`.
Cell describe_slices(const Stock& stock) {
  std::vector<std::string> parts;
  for (const auto& [pool, gpu, held, held_cards] : stock.supplies) {
    if (gpu.profile.empty()) continue;
    parts.push_back(
        fmt::format("{} {}/{}", gpu.profile.str(), held ? held->decimal(2) : "?", pool.capacity.value_or(0)));
  }
  return join(parts, ", ");
}

Cell describe_partitions(const Stock& stock) {
  std::vector<std::string> names;
  for (const Symbol partition : stock.node->partitions) names.push_back(partition.str());
  return join(names, ",");
}

/// For any row that has `counts`.
template <typename Row>
void add_count_fields(std::vector<Field<Row>>& fields) {
  fields.insert(fields.end(), {{summed("gpus", "Physical cards: allocated + free + unavailable"),
                                [](const Row& r) -> Cell { return r.counts.gpus; }},
                               {summed("allocated", "Cards held; a slice is its share of one"),
                                [](const Row& r) -> Cell { return r.counts.allocated; }},
                               {summed("free", "Cards and shares that a new job could get"),
                                [](const Row& r) -> Cell { return r.counts.free; }},
                               {summed("unavailable", "Cards that are down, drained, broken or stranded"),
                                [](const Row& r) -> Cell { return r.counts.unavailable; }},
                               {summed("free_whole", "Whole cards that a new job could get", Shown::optional),
                                [](const Row& r) -> Cell { return r.counts.free_whole; }},
                               {summed("units", "The scheduler's own count; a slice or replica is 1", Shown::wide),
                                [](const Row& r) -> Cell { return r.counts.units; }},
                               {summed("units_allocated", "Those of the units that are held", Shown::wide),
                                [](const Row& r) -> Cell { return r.counts.units_allocated; }}});
}

std::vector<Field<Stock>> node_fields() {
  std::vector<Field<Stock>> fields{
      {cluster, [](const Stock& s) -> Cell { return s.cluster->name; }},
      {platform, [](const Stock& s) -> Cell { return to_string(s.cluster->platform); }},
      {{"node", Kind::text, "The host"}, [](const Stock& s) -> Cell { return s.node->name; }},
      {product, [](const Stock& s) -> Cell { return name_of(s.product); }},
      {model, [](const Stock& s) { return model_of(s.product); }},
      {product_source, [](const Stock& s) -> Cell { return to_string(s.source); }},
      {{"state", Kind::text, "The node's state"}, [](const Stock& s) -> Cell { return s.node->state; }}};
  add_count_fields(fields);
  fields.insert(fields.end(),
                {{{"machine", Kind::text, "The server or instance model", Shown::wide},
                  [](const Stock& s) -> Cell { return s.machine; }},
                 {{"slices", Kind::text, "Units held and offered of each profile", Shown::wide}, describe_slices},
                 {{"partitions", Kind::text, "The partitions that the node is in", Shown::wide}, describe_partitions},
                 {{"reason", Kind::text, "Why the node is not available", Shown::wide},
                  [](const Stock& s) -> Cell { return s.node->reason; }}});
  return fields;
}

struct Group {
  const Stock* first = nullptr;
  Symbol partition;
  std::set<const Node*> nodes;
  Counts counts;
};

std::vector<Field<Group>> key_fields(const std::vector<std::string>& by) {
  const auto wants = [&](std::string_view key) { return std::ranges::count(by, key) > 0; };
  const auto as_key = [&](const Column& column) { return wants(column.name) ? shown(column, Shown::always) : column; };
  std::vector<Field<Group>> fields;
  const bool by_cluster = wants("cluster") || wants("partition");
  if (by_cluster) fields.push_back({as_key(cluster), [](const Group& g) -> Cell { return g.first->cluster->name; }});
  if (by_cluster || wants("platform")) {
    fields.push_back({as_key(platform), [](const Group& g) -> Cell { return to_string(g.first->cluster->platform); }});
  }
  if (wants("partition")) {
    fields.push_back({{"partition", Kind::text, "A node counts in each of its partitions"},
                      [](const Group& g) -> Cell { return g.partition; }});
  }
  if (wants("product")) fields.push_back({product, [](const Group& g) -> Cell { return name_of(g.first->product); }});
  if (wants("product") || wants("model"))
    fields.push_back({as_key(model), [](const Group& g) { return model_of(g.first->product); }});
  return fields;
}

template <typename Row>
void drop_full(std::vector<Row>& rows) {
  std::erase_if(rows, [](const Row& row) { return row.counts.free == 0; });
}

Table grouped_table(const std::vector<Stock>& stocks, const std::vector<std::string>& by, bool only_free) {
  std::vector<Field<Group>> fields = key_fields(by);
  const bool by_partition = std::ranges::count(by, "partition") > 0;
  std::map<std::vector<Cell>, Group> groups;
  for (const Stock& stock : stocks) {
    const bool split = by_partition && !stock.node->partitions.empty();
    for (const Symbol partition : split ? stock.node->partitions : std::vector<Symbol>(1)) {
      const Group single{.first = &stock, .partition = partition};
      std::vector<Cell> key;
      key.reserve(fields.size());
      for (const Field<Group>& field : fields) key.push_back(field.cell(single));
      Group& group = groups.try_emplace(std::move(key), single).first->second;
      group.nodes.insert(stock.node);
      group.counts += stock.counts;
    }
  }
  std::vector<Group> rows;
  rows.reserve(groups.size());
  for (auto& [key, group] : groups) rows.push_back(std::move(group));
  if (only_free) drop_full(rows);
  fields.push_back({{"nodes", Kind::number, "How many nodes"},
                    [](const Group& g) -> Cell { return std::int64_t{std::ssize(g.nodes)}; }});
  add_count_fields(fields);
  // Partitions share nodes, so their sum is no count of anything.
  for (Field<Group>& field : fields) field.column.total = field.column.total && !by_partition;
  return tabulate(fields, rows);
}

}  // namespace

std::vector<Stock> take_inventory(std::span<const Cluster> clusters, const HostTable& hosts, Instant now,
                                  Filter& filter, Notes& notes) {
  std::vector<Stock> stocks;
  for (const Cluster& each : clusters) add_cluster(each, hosts, now, filter, stocks, notes);
  std::ranges::stable_sort(stocks, [](const Stock& left, const Stock& right) {
    if (left.cluster != right.cluster) return left.cluster < right.cluster;
    if (left.node->name != right.node->name) return natural_less(left.node->name.str(), right.node->name.str());
    return Cell(name_of(left.product)) < Cell(name_of(right.product));
  });
  return stocks;
}

const std::vector<std::string>& inventory_groups() {
  static const std::vector<std::string> groups{"product", "model", "cluster", "platform", "partition"};
  return groups;
}

Table inventory_table(const std::vector<Stock>& stocks, const std::vector<std::string>& by, bool only_free) {
  if (!by.empty()) return grouped_table(stocks, by, only_free);
  std::vector<Stock> rows = stocks;
  if (only_free) drop_full(rows);
  return tabulate(node_fields(), rows);
}

}  // namespace gpuacct
