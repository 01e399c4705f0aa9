#include "gpuacct/reports/inventory.h"

#include <set>

#include "columns.h"
#include "gpuacct/base/text.h"
#include "grouping.h"

namespace gpuacct {
namespace {

using namespace columns;

template <std::vector<Symbol> Node::* List>
Cell listed(const Stock& stock) {
  std::vector<std::string> names;
  for (const Symbol name : stock.node->*List) names.push_back(name.str());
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
                               {summed("unavailable", "Cards that are down, drained or broken, or lost between slices"),
                                [](const Row& r) -> Cell { return r.counts.unavailable; }},
                               {summed("free_whole", "Whole cards that a new job could get", Shown::optional),
                                [](const Row& r) -> Cell { return r.counts.free_whole; }},
                               {summed("units", "The scheduler's own count; a slice or replica is 1", Shown::wide),
                                [](const Row& r) -> Cell { return r.counts.units; }},
                               {summed("units_allocated", "How many of the units are held", Shown::wide),
                                [](const Row& r) -> Cell { return r.counts.units_allocated; }}});
}

std::vector<Field<Stock>> node_fields(Shown room) {
  std::vector<Field<Stock>> fields{
      {cluster, [](const Stock& s) -> Cell { return s.cluster->name; }},
      {platform, [](const Stock& s) -> Cell { return to_string(s.cluster->platform); }},
      {{"node", Kind::text, "The host"}, [](const Stock& s) -> Cell { return s.node->name; }},
      {product, [](const Stock& s) -> Cell { return name_of(s.product); }},
      {model, [](const Stock& s) { return model_of(s.product); }},
      {product_source, [](const Stock& s) -> Cell { return to_string(s.source); }},
      {{"state", Kind::text, "The node's, in its platform's words: ready, cordoned, idle, mixed, drained, ..."},
       [](const Stock& s) -> Cell { return s.node->state; }}};
  add_count_fields(fields);
  fields.insert(
      fields.end(),
      {{{"machine", Kind::text, "The server or instance model", Shown::wide},
        [](const Stock& s) -> Cell { return s.machine; }},
       {{"slices", Kind::text, "Units held and offered of each profile", Shown::wide},
        [](const Stock& s) -> Cell { return describe_slices(s); }},
       {{"partitions", Kind::text, "The partitions that the node is in", Shown::wide}, listed<&Node::partitions>},
       {{"reason", Kind::text, "Why the node is not available", Shown::wide},
        [](const Stock& s) -> Cell { return s.node->reason; }},
       {{"taints", Kind::text, "The node's taints, other than those that take it out of service", Shown::optional},
        listed<&Node::taints>},
       {{"free_cpus", Kind::number, "The node's CPUs that no work has asked for", room},
        [](const Stock& s) -> Cell { return s.node->room.cpus; }},
       {{"free_memory", Kind::bytes, "The node's memory that no work has asked for, in bytes; a table shows GiB", room},
        [](const Stock& s) -> Cell { return s.node->room.memory; }}});
  return fields;
}

/// A Stock as it counts in one of its node's partitions.
struct Member {
  const Stock* stock = nullptr;
  Symbol partition;
  bool is_mixed = false;
};

struct Sum : StockSum {
  std::set<const Node*> nodes;
  bool is_mixed = false;

  void add(const Member& member) {
    nodes.insert(member.stock->node);
    is_mixed = is_mixed || member.is_mixed;
    StockSum::add(*member.stock);
  }
};

std::vector<Field<Member>> key_fields() {
  return {{cluster, [](const Member& m) -> Cell { return m.stock->cluster->name; }},
          {platform, [](const Member& m) -> Cell { return to_string(m.stock->cluster->platform); }},
          {{"partition", Kind::text, "A node counts in each of its partitions"},
           [](const Member& m) -> Cell { return m.partition; }},
          {node, [](const Member& m) -> Cell { return m.stock->node->name; }},
          {product, [](const Member& m) -> Cell { return name_of(m.stock->product); }},
          {model, [](const Member& m) { return model_of(m.stock->product); }}};
}

Column mixed_column(const Placing& placing) {
  return {"mixed", Kind::flag, "True if a node has too few of this product free, so the job would also get another",
          placing.mixed.empty() ? Shown::wide : Shown::always};
}

/// `placing` is null without --need.
Table grouped_table(const std::vector<Stock>& stocks, const By& by, bool only_free, const Placing* placing) {
  const bool by_partition = by.names("partition");
  std::vector<Member> members;
  for (const Stock& stock : stocks) {
    const bool split = by_partition && !stock.node->partitions.empty();
    for (const Symbol partition : split ? stock.node->partitions : std::vector<Symbol>(1))
      members.push_back({&stock, partition, placing != nullptr && placing->is_mixed(stock)});
  }
  std::vector<Field<Member>> fields = key_fields();
  by.add_labels<Member>(fields, [](const Member& m) -> const LabelSet& { return m.stock->node->labels; });
  const std::vector<Field<Member>> keys = by.keys(std::move(fields));
  Groups<Sum> groups = group_by<Sum>(keys, members);
  if (only_free) std::erase_if(groups, [](const auto& group) { return group.second.counts.free == 0; });
  std::vector<Field<Sum>> figures{{{"nodes", Kind::number, "How many nodes"},
                                   [](const Sum& s) -> Cell { return std::int64_t{std::ssize(s.nodes)}; }}};
  add_count_fields(figures);
  // Partitions share nodes, so their sum is no count of anything.
  for (Field<Sum>& field : figures) field.column.total = field.column.total && !by_partition;
  if (placing != nullptr) figures.push_back({mixed_column(*placing), [](const Sum& s) -> Cell { return s.is_mixed; }});
  return tabulate(keys, figures, groups);
}

}  // namespace

const std::vector<std::string>& inventory_groups() {
  static const std::vector<std::string> groups{"product",  "model",     "node",     "cluster",
                                               "platform", "partition", "label:KEY"};
  return groups;
}

Table inventory_table(const std::vector<Stock>& stocks, const std::vector<std::string>& by, bool only_free) {
  if (!by.empty()) return grouped_table(stocks, By(by), only_free, nullptr);
  std::vector<Stock> rows = stocks;
  if (only_free) std::erase_if(rows, [](const Stock& row) { return row.counts.free == 0; });
  return tabulate(node_fields(Shown::wide), rows);
}

Table placing_table(const Placing& placing, const std::vector<std::string>& by) {
  if (!by.empty()) return grouped_table(placing.stocks, By(by), false, &placing);
  std::vector<Field<Stock>> fields = node_fields(Shown::optional);
  fields.push_back({mixed_column(placing), [&](const Stock& s) -> Cell { return placing.is_mixed(s); }});
  return tabulate(fields, placing.stocks);
}

}  // namespace gpuacct
