#include "gpuacct/reports/usage.h"

#include <algorithm>
#include <unordered_map>

#include "columns.h"
#include "gpuacct/products/fallbacks.h"
#include "gpuacct/products/resolver.h"

namespace gpuacct {
namespace {

using namespace columns;

/// Which parts of the key tell rows apart.
struct Grouping {
  bool cluster;
  bool day;
  bool project;
  bool user;
  bool workload;
  bool node;
  bool product;
  bool profile;

  explicit Grouping(const std::vector<std::string>& by) {
    const auto wants = [&](std::string_view key) { return std::ranges::count(by, key) > 0; };
    day = wants("day");
    workload = wants("workload");
    node = wants("node");
    user = wants("user") || workload;
    project = by.empty() || wants("project") || workload;
    profile = by.empty() || wants("profile") || workload;
    product = by.empty() || wants("product") || workload;
    cluster = project || user || node || wants("cluster");
  }
};

struct Key {
  const Cluster* cluster = nullptr;
  Symbol day;
  Symbol project;
  Symbol user;
  std::string_view workload;
  Symbol node;
  Symbol product;
  Symbol profile;

  friend bool operator==(const Key&, const Key&) = default;
};

struct KeyHash {
  std::size_t operator()(const Key& key) const {
    return hash_of(key.day.id(), key.project.id(), key.user.id(), key.node.id(), key.product.id(), key.profile.id(),
                   key.workload.empty() ? 0 : std::hash<std::string_view>()(key.workload));
  }
};

struct Row {
  Key key;
  Symbol model;
  ProductSource source = ProductSource::reported;
  std::optional<Fraction> gpu_seconds = Fraction();
  Fraction unit_seconds;
};

class Totals {
 public:
  Totals(const Grouping& by, const TimeZone& zone) : by_(by), zone_(zone) {}

  void add(const Cluster& in, const Usage& usage, Interval when, const Share& share) {
    const Gpu& gpu = share.gpu;
    Key key{.cluster = by_.cluster ? &in : nullptr,
            .project = by_.project ? usage.project : Symbol(),
            .user = by_.user ? usage.user : Symbol(),
            .workload = by_.workload ? std::string_view(usage.workload) : "",
            .node = by_.node ? usage.nodes : Symbol(),
            .product = by_.product ? name_of(gpu.product) : Symbol(),
            .profile = by_.profile || gpu.overlay || !gpu.worth ? gpu.profile : Symbol()};
    while (!when.empty()) {
      const Interval part = by_.day ? when.clip(zone_.day_of(when.start)) : when;
      if (by_.day) key.day = Symbol(zone_.date(part.start));
      Row& row = rows_[key];
      row.key = key;
      if (gpu.product) row.model = gpu.product->model;
      row.source = std::max(row.source, gpu.source);
      const Fraction unit_seconds = share.units * part.length();
      row.unit_seconds += unit_seconds;
      add_known(row.gpu_seconds, gpu.cards(unit_seconds));
      when.start = part.end;
    }
  }

  [[nodiscard]] std::vector<Row> rows() const {
    std::vector<Row> all;
    all.reserve(rows_.size());
    for (const auto& [key, row] : rows_) all.push_back(row);
    return all;
  }

 private:
  const Grouping& by_;
  const TimeZone& zone_;
  std::unordered_map<Key, Row, KeyHash> rows_;
};

std::vector<Field<Row>> key_fields(const Grouping& by) {
  std::vector<Field<Row>> fields;
  const auto add = [&](bool wanted, const Column& column, Cell (*cell)(const Row&)) {
    if (wanted) fields.push_back({column, cell});
  };
  add(by.day, {"day", Kind::text, "The date in the configured time zone"},
      [](const Row& r) -> Cell { return r.key.day; });
  add(by.cluster, cluster, [](const Row& r) -> Cell { return r.key.cluster->name; });
  add(by.cluster, platform, [](const Row& r) -> Cell { return to_string(r.key.cluster->platform); });
  add(by.project, project, [](const Row& r) -> Cell { return r.key.project; });
  add(by.user, user, [](const Row& r) -> Cell { return r.key.user; });
  add(by.workload, workload, [](const Row& r) -> Cell { return std::string(r.key.workload); });
  add(by.node, node, [](const Row& r) -> Cell { return r.key.node; });
  add(by.product, product, [](const Row& r) -> Cell { return r.key.product; });
  add(by.product, model, [](const Row& r) -> Cell { return r.model; });
  add(true, profile, [](const Row& r) -> Cell { return r.key.profile; });
  return fields;
}

}  // namespace

const std::vector<std::string>& usage_groups() {
  static const std::vector<std::string> groups{"project", "user",     "product", "profile",
                                               "node",    "workload", "day",     "cluster"};
  return groups;
}

Table usage_table(std::span<const Cluster> clusters, Interval period, const Terms& terms,
                  const std::vector<std::string>& by, Filter& filter, Notes& notes) {
  const Grouping grouping(by);
  Totals totals(grouping, terms.zone);
  for (const Cluster& each : clusters) {
    Resolver resolver(each, terms.hosts);
    Fallbacks fallbacks;
    const Usage* current = nullptr;
    const std::function add = [&](Interval when, std::span<const Share> shares) {
      for (const Share& share : shares) {
        if (!filter.keeps_product(share.gpu.product)) continue;
        fallbacks.record(current->nodes, share.gpu);
        totals.add(each, *current, when, share);
      }
    };
    for (const Usage& usage : each.usage) {
      if (usage.request->claims.empty() || !filter.keeps_project(usage.project) || !filter.keeps_nodes(usage.nodes))
        continue;
      current = &usage;
      resolver.each_stretch(usage, period, add);
    }
    fallbacks.report(each.name, Notes::Level::warning, notes);
  }

  std::vector<Field<Row>> fields = key_fields(grouping);
  std::vector<std::string> order;
  order.reserve(fields.size());
  for (const Field<Row>& field : fields) order.emplace_back(field.column.name);
  fields.push_back({summed("gpu_hours", "Cards times hours; null where the size of a unit is unknown"),
                    [](const Row& r) { return r.gpu_seconds ? Cell(to_hours(*r.gpu_seconds)) : Cell(); }});
  fields.push_back({{"unit_hours", Kind::number, "The scheduler's units times hours; a slice counts 1"},
                    [](const Row& r) -> Cell { return to_hours(r.unit_seconds); }});
  if (grouping.product) {
    fields.push_back({shown(product_source, Shown::wide), [](const Row& r) -> Cell { return to_string(r.source); }});
  }
  Table table = tabulate(fields, totals.rows());
  table.sort(order);
  return table;
}

}  // namespace gpuacct
