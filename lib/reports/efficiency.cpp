#include "gpuacct/reports/efficiency.h"

#include <algorithm>
#include <iterator>

#include "grouping.h"
#include "use_columns.h"

namespace gpuacct {
namespace {

using namespace columns;

Cell idle_hours(const Use& use) { return use.idle_unsized ? Cell() : in_hours(use.idle_gpu_seconds); }
Cell idle_cost(const Use& use) { return use.idle_unpriced ? Cell() : in_cents(use.idle_cost); }
Cell cores_requested(const Use& use) {
  return use.cores_requested.is_zero() ? Cell() : ratio(use.cores_requested, use.cpu_seconds);
}

constexpr Column idle_hours_column =
    summed("idle_gpu_hours", "GPU-hours that were read as idle; unread time is not idle");
constexpr Column idle_cost_column =
    summed("idle_cost", "What the idle hours cost, after outages and discounts", Shown::always, Kind::money);
constexpr Column shared_column{"shared", Kind::flag, "Others used its devices too, and the readings are of the devices",
                               Shown::optional};

/// For any row that has `use`.
template <typename Row>
std::vector<Field<Row>> use_fields() {
  return {{summed("gpu_hours", "Cards times hours held"), [](const Row& r) { return in_hours(r.use.gpu_seconds); }},
          {measured("busy_percent", "The mean activity of its devices, over the time that was read"),
           [](const Row& r) { return in_percent(r.use.mean()); }},
          {measured("busy_p95_percent", "The 95th percentile of the five-minute means", Shown::optional),
           [](const Row& r) { return in_percent(r.use.p95()); }},
          {measured("busy_peak_percent", "The highest five-minute mean, or Slurm's peak", Shown::optional),
           [](const Row& r) { return in_percent(r.use.peak); }},
          {shown(memory_peak_mib, Shown::wide), [](const Row& r) { return peak_memory(r.use); }},
          {measured("gpu_memory_mib", "That device's memory; for a Slurm job, that of all its cards", Shown::wide),
           [](const Row& r) { return r.use.memory ? Cell(r.use.memory->of_mib) : Cell(); }},
          {measured("gpu_memory_percent", "The peak as a percentage of the device's memory", Shown::optional),
           [](const Row& r) { return r.use.memory ? in_percent(r.use.memory->part()) : Cell(); }},
          {measured("cpus_used", "Cores in use, on average", Shown::wide),
           [](const Row& r) { return ratio(r.use.cores_used, r.use.cpu_seconds); }},
          {measured("cpus_requested", "Cores asked for, over the same time", Shown::wide),
           [](const Row& r) { return cores_requested(r.use); }},
          {measured("cpu_percent", "Cores used, as a percentage of those requested", Shown::optional),
           [](const Row& r) { return ratio(r.use.cores_used * 100, r.use.cores_requested); }},
          {measured("coverage_percent", "The part of the time held that has samples of activity", Shown::optional),
           [](const Row& r) { return in_percent(r.use.coverage()); }},
          {idle_hours_column, [](const Row& r) { return idle_hours(r.use); }},
          {idle_cost_column, [](const Row& r) { return idle_cost(r.use); }},
          {{"readings", Kind::text, "Where its activity is from: samples, peaks (Slurm's) or both", Shown::wide},
           [](const Row& r) { return kind_of_readings(r.use); }},
          {shared_column, [](const Row& r) -> Cell { return r.use.shared; }}};
}

std::vector<Field<WorkloadUse>> key_fields() {
  using Row = WorkloadUse;
  return {{cluster, [](const Row& r) -> Cell { return r.cluster->name; }},
          {platform, [](const Row& r) -> Cell { return to_string(r.cluster->platform); }},
          {project, [](const Row& r) -> Cell { return r.project; }},
          {shown(user, Shown::wide), [](const Row& r) -> Cell { return r.user; }},
          {workload, [](const Row& r) -> Cell { return r.workload; }},
          {shown(node, Shown::wide), nodes_of},
          {shown(product, Shown::optional), [](const Row& r) -> Cell { return name_of(r.product); }},
          {model, [](const Row& r) { return model_of(r.product); }},
          {shown(profile, Shown::wide), [](const Row& r) -> Cell { return r.profile; }}};
}

struct Sum {
  Use use;

  void add(const WorkloadUse& row) { use += row.use; }
};

}  // namespace

const std::vector<std::string>& efficiency_groups() {
  static const std::vector<std::string> groups{"workload", "project", "user",    "product",
                                               "model",    "node",    "cluster", "platform"};
  return groups;
}

Table efficiency_table(const std::vector<WorkloadUse>& workloads, const std::string& currency,
                       const std::vector<std::string>& by) {
  if (const By groups(by); !by.empty() && !groups.names("workload")) {
    const std::vector<Field<WorkloadUse>> keys = groups.keys(key_fields());
    return with_currency(tabulate(keys, use_fields<Sum>(), group_by<Sum>(keys, workloads)), currency);
  }
  std::vector<Field<WorkloadUse>> fields = key_fields();
  std::ranges::copy(use_fields<WorkloadUse>(), std::back_inserter(fields));
  return with_currency(tabulate(fields, workloads), currency);
}

Table idle_table(const std::vector<Idle>& idle, const std::string& currency) {
  const std::vector<Field<Idle>> fields{
      {cluster, [](const Idle& r) -> Cell { return r.workload.cluster->name; }},
      {platform, [](const Idle& r) -> Cell { return to_string(r.workload.cluster->platform); }},
      {project, [](const Idle& r) -> Cell { return r.workload.project; }},
      {shown(user, Shown::wide), [](const Idle& r) -> Cell { return r.workload.user; }},
      {workload, [](const Idle& r) -> Cell { return r.workload.workload; }},
      {shown(node, Shown::optional), [](const Idle& r) { return nodes_of(r.workload); }},
      {shown(product, Shown::optional), [](const Idle& r) -> Cell { return name_of(r.workload.product); }},
      {shown(profile, Shown::wide), [](const Idle& r) -> Cell { return r.workload.profile; }},
      {summed("gpus", "The cards that it holds", Shown::optional),
       [](const Idle& r) -> Cell { return r.workload.held_spans.back().cards; }},
      {{"idle_since", Kind::time, "When it was last busy, or when the readings begin"},
       [](const Idle& r) -> Cell { return r.when.start; }},
      {{"last_read", Kind::time, "The end of its readings", Shown::wide},
       [](const Idle& r) -> Cell { return r.when.end; }},
      {shown(memory_peak_mib, Shown::optional), [](const Idle& r) { return peak_memory(r.workload.use); }},
      {idle_hours_column, [](const Idle& r) { return idle_hours(r.workload.use); }},
      {idle_cost_column, [](const Idle& r) { return idle_cost(r.workload.use); }},
      {shown(shared_column, Shown::wide), [](const Idle& r) -> Cell { return r.workload.use.shared; }}};
  return with_currency(tabulate(fields, idle), currency);
}

}  // namespace gpuacct
