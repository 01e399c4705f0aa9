#include "gpuacct/reports/usage.h"

#include <algorithm>

#include "columns.h"
#include "grouping.h"

namespace gpuacct {
namespace {

using namespace columns;
using Total = UsageTotal;

std::vector<Field<Total>> key_fields(const UsageGrouping& by, const By& named) {
  std::vector<Field<Total>> fields;
  const auto add = [&](bool wanted, const Column& column, Cell (*cell)(const Total&)) {
    if (wanted) fields.push_back({named.names(column.name) ? shown(column, Shown::always) : column, cell});
  };
  add(by.day, {"day", Kind::text, "The date in the configured time zone"},
      [](const Total& r) -> Cell { return r.key.day; });
  add(by.cluster, cluster, [](const Total& r) -> Cell { return r.key.cluster->name; });
  add(by.platform, platform, [](const Total& r) { return r.key.platform ? Cell(to_string(*r.key.platform)) : Cell(); });
  add(by.project, project, [](const Total& r) -> Cell { return r.key.project; });
  add(by.user, user, [](const Total& r) -> Cell { return r.key.user; });
  add(by.workload, workload, [](const Total& r) -> Cell { return std::string(r.key.workload); });
  add(by.partition, {"partition", Kind::text, "The partition, if the platform has partitions"},
      [](const Total& r) -> Cell { return r.key.partition; });
  add(by.node, node, [](const Total& r) -> Cell { return r.key.node; });
  add(by.product, product, [](const Total& r) -> Cell { return r.key.product; });
  add(by.model, model, [](const Total& r) -> Cell { return r.key.model; });
  fields.push_back(
      {{profile.name, Kind::text, "How the card is divided; null for whole cards, and where --by adds slices to them",
        Shown::optional},
       [](const Total& r) -> Cell { return r.key.profile; }});
  return fields;
}

}  // namespace

const std::vector<std::string>& usage_groups() {
  static const std::vector<std::string> groups{"project",   "user",     "product", "model",   "profile", "node",
                                               "partition", "workload", "day",     "cluster", "platform"};
  return groups;
}

UsageGrouping usage_grouping(const std::vector<std::string>& by) {
  std::vector<std::string> words = by;
  const bool each = std::ranges::count(by, "workload") > 0;
  if (each) words.emplace_back("user");
  if (each || by.empty()) words.insert(words.end(), {"project", "product", "profile"});
  const By all(words);
  return {.day = all.has("day"),
          .cluster = all.has("cluster"),
          .platform = all.has("platform"),
          .project = all.has("project"),
          .user = all.has("user"),
          .workload = all.has("workload"),
          .partition = all.has("partition"),
          .node = all.has("node"),
          .product = all.has("product"),
          .model = all.has("model"),
          .profile = all.has("profile")};
}

Table usage_table(const std::vector<UsageTotal>& totals, const std::vector<std::string>& by) {
  const UsageGrouping grouping = usage_grouping(by);
  std::vector<Field<Total>> fields = key_fields(grouping, By(by));
  std::vector<std::string> order;
  order.reserve(fields.size());
  for (const Field<Total>& field : fields) order.emplace_back(field.column.name);
  fields.push_back({summed("gpu_hours", "Cards times hours; null where the size of a unit is unknown"),
                    [](const Total& r) { return r.gpu_seconds ? Cell(to_hours(*r.gpu_seconds)) : Cell(); }});
  fields.push_back({{"unit_hours", Kind::number, "The scheduler's units times hours; a slice counts 1"},
                    [](const Total& r) -> Cell { return to_hours(r.unit_seconds); }});
  if (grouping.product) {
    fields.push_back({{product_source.name, Kind::text,
                       "The weakest evidence in the row: reported, hosts, inferred or unknown", Shown::wide},
                      [](const Total& r) -> Cell { return to_string(r.source); }});
  }
  Table table = tabulate(fields, totals);
  table.sort(order);
  return table;
}

}  // namespace gpuacct
