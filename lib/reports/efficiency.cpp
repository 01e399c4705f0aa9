#include "gpuacct/reports/efficiency.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "gpuacct/base/hostlist.h"
#include "use_columns.h"

namespace gpuacct {

Cell columns::kind_of_readings(const Use& use) {
  if (use.levels.empty()) return use.has_step_peaks ? "peaks" : "";
  return use.has_step_peaks ? "both" : "samples";
}

Cell columns::nodes_of(const WorkloadUse& row) {
  std::set<Symbol> lists;
  for (const Tenure& tenure : row.tenures) lists.insert(tenure.nodes);
  if (lists.size() == 1) return *lists.begin();
  std::vector<std::string> hosts;
  for (const Symbol list : lists) std::ranges::move(expand_hostlist(list.str()), std::back_inserter(hosts));
  return compress_hostlist(hosts);
}

namespace {

using namespace columns;
using Row = WorkloadUse;

Cell idle_hours(const Use& use) { return use.idle_unsized ? Cell() : in_hours(use.idle_gpu_seconds); }
Cell idle_cost(const Use& use) { return use.idle_unpriced ? Cell() : in_cents(use.idle_cost); }
Cell cores_requested(const Use& use) {
  return use.cores_requested.is_zero() ? Cell() : ratio(use.cores_requested, use.cpu_seconds);
}

constexpr Column idle_hours_column = summed("idle_hours", "GPU-hours that were read as idle; unread time is not idle");
constexpr Column idle_cost_column =
    summed("idle_cost", "What the idle hours cost, after outages and discounts", Shown::always, Kind::money);
constexpr Column shared_column{"shared", Kind::flag, "Others used its devices too, and the readings are of the devices",
                               Shown::optional};

std::vector<Field<Row>> use_fields() {
  return {{summed("gpu_hours", "Cards times hours held"), [](const Row& r) { return in_hours(r.use.gpu_seconds); }},
          {measured("activity_mean", "Percent of its devices, over the time that was read"),
           [](const Row& r) { return in_percent(r.use.mean()); }},
          {measured("activity_p95", "The 95th percentile of the five-minute means"),
           [](const Row& r) { return in_percent(r.use.p95()); }},
          {measured("activity_peak", "The highest five-minute mean, or Slurm's peak", Shown::optional),
           [](const Row& r) { return in_percent(r.use.peak); }},
          {shown(memory_peak_mib, Shown::optional), [](const Row& r) { return peak_memory(r.use); }},
          {measured("memory_mib", "What that device has; beside Slurm's peaks, all of the job's cards", Shown::wide),
           [](const Row& r) { return r.use.memory ? Cell(r.use.memory->of_mib) : Cell(); }},
          {measured("memory_percent", "The peak against what the device has"),
           [](const Row& r) { return r.use.memory ? in_percent(r.use.memory->part()) : Cell(); }},
          {measured("cpus_used", "Cores in use, on average", Shown::wide),
           [](const Row& r) { return ratio(r.use.cores_used, r.use.cpu_seconds); }},
          {measured("cpus_requested", "Cores asked for, over the same time", Shown::wide),
           [](const Row& r) { return cores_requested(r.use); }},
          {measured("cpu_percent", "Used against requested", Shown::optional),
           [](const Row& r) { return ratio(r.use.cores_used * 100, r.use.cores_requested); }},
          {measured("coverage", "Percent of the time held that has samples of activity"),
           [](const Row& r) { return in_percent(r.use.coverage()); }},
          {idle_hours_column, [](const Row& r) { return idle_hours(r.use); }},
          {idle_cost_column, [](const Row& r) { return idle_cost(r.use); }},
          {{"readings", Kind::text, "What tells its activity: samples, peaks (Slurm's) or both", Shown::wide},
           [](const Row& r) { return kind_of_readings(r.use); }},
          {shared_column, [](const Row& r) -> Cell { return r.use.shared; }}};
}

}  // namespace

const std::vector<std::string>& efficiency_groups() {
  static const std::vector<std::string> groups{"workload", "project", "user", "product", "cluster"};
  return groups;
}

Table efficiency_table(const std::vector<WorkloadUse>& workloads, const std::vector<std::string>& by) {
  const bool each = by.empty() || std::ranges::count(by, "workload") > 0;
  const auto wants = [&](std::string_view key) { return each || std::ranges::count(by, key) > 0; };
  const bool by_cluster = wants("cluster") || wants("project") || wants("user");
  std::vector<Field<Row>> fields;
  const auto add = [&](bool wanted, const Column& column, Cell (*cell)(const Row&)) {
    if (wanted) fields.push_back({column, cell});
  };
  add(by_cluster, cluster, [](const Row& r) -> Cell { return r.cluster->name; });
  add(wants("project"), project, [](const Row& r) -> Cell { return r.project; });
  add(wants("user"), shown(user, each ? Shown::wide : Shown::always), [](const Row& r) -> Cell { return r.user; });
  add(each, workload, [](const Row& r) -> Cell { return r.workload; });
  add(each, shown(node, Shown::wide), nodes_of);
  add(wants("product"), shown(product, each ? Shown::optional : Shown::always),
      [](const Row& r) -> Cell { return name_of(r.product); });
  add(each, shown(profile, Shown::wide), [](const Row& r) -> Cell { return r.profile; });
  std::ranges::copy(use_fields(), std::back_inserter(fields));
  if (each) return tabulate(fields, workloads);

  std::map<std::tuple<Symbol, Symbol, Symbol, Symbol>, Row> groups;
  for (const Row& row : workloads) {
    const std::tuple key{by_cluster ? row.cluster->name : Symbol(), wants("project") ? row.project : Symbol(),
                         wants("user") ? row.user : Symbol(), wants("product") ? name_of(row.product) : Symbol()};
    const Row blank{.cluster = row.cluster, .project = row.project, .user = row.user, .product = row.product};
    groups.try_emplace(key, blank).first->second.use += row.use;
  }
  std::vector<Row> rows;
  rows.reserve(groups.size());
  for (auto& [key, row] : groups) rows.push_back(std::move(row));
  return tabulate(fields, rows);
}

Table idle_table(const std::vector<Idle>& idle) {
  const std::vector<Field<Idle>> fields{
      {cluster, [](const Idle& r) -> Cell { return r.workload.cluster->name; }},
      {project, [](const Idle& r) -> Cell { return r.workload.project; }},
      {shown(user, Shown::wide), [](const Idle& r) -> Cell { return r.workload.user; }},
      {workload, [](const Idle& r) -> Cell { return r.workload.workload; }},
      {shown(node, Shown::optional), [](const Idle& r) { return nodes_of(r.workload); }},
      {shown(product, Shown::optional), [](const Idle& r) -> Cell { return name_of(r.workload.product); }},
      {shown(profile, Shown::wide), [](const Idle& r) -> Cell { return r.workload.profile; }},
      {summed("gpus", "The cards that it holds"),
       [](const Idle& r) -> Cell { return r.workload.tenures.back().cards; }},
      {{"idle_since", Kind::time, "When it was last busy, or when the readings begin"},
       [](const Idle& r) -> Cell { return r.when.start; }},
      {{"last_read", Kind::time, "The end of its readings", Shown::wide},
       [](const Idle& r) -> Cell { return r.when.end; }},
      {shown(memory_peak_mib, Shown::optional), [](const Idle& r) { return peak_memory(r.workload.use); }},
      {idle_hours_column, [](const Idle& r) { return idle_hours(r.workload.use); }},
      {idle_cost_column, [](const Idle& r) { return idle_cost(r.workload.use); }},
      {shown(shared_column, Shown::wide), [](const Idle& r) -> Cell { return r.workload.use.shared; }}};
  return tabulate(fields, idle);
}

}  // namespace gpuacct
