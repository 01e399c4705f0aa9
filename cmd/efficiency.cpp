#include "gpuacct/reports/efficiency.h"

#include <algorithm>
#include <iterator>

#include "app/options.h"
#include "app/readings.h"

namespace gpuacct::cmd {
namespace {

void print_idle(Context& context) {
  if (context.args.has("by")) fail("--idle lists workloads; leave out --by");
  const Seconds at_least = context.args.get("idle-for", parse_duration).value_or(day);
  if (at_least == 0) fail("--idle-for: expected a time above 0, such as 5m or 24h");
  const auto [clusters, how] = read_recent(context, at_least);
  std::vector<Idle> idle;
  for (const Cluster& cluster : clusters) {
    std::ranges::move(find_idle(cluster, at_least, how, context.terms(), context.filter, context.notes),
                      std::back_inserter(idle));
  }
  context.print(idle_table(idle, context.terms().currency));
}

ExitCode run_efficiency(Context& context) {
  if (context.args.has("idle")) {
    print_idle(context);
    return ExitCode::done;
  }
  if (context.args.has("idle-for")) fail("--idle-for goes with --idle");
  const auto [clusters, how] = read_measured(context);
  const auto workloads = measure(clusters, how, context.terms(), context.filter, context.notes);
  context.print(efficiency_table(workloads, context.terms().currency, context.args.all("by")));
  return ExitCode::done;
}

}  // namespace

Command efficiency() {
  return {
      .name = "efficiency",
      .summary = "How busy the GPUs were while workloads held them",
      .description =
          "A row for each workload, or for each value of --by, from the readings of dcgm-exporter, cAdvisor, "
          "nvidia-smi or Slurm. Time without a reading counts as unknown, not as idle. Slurm records only peaks, so"
          " its jobs have no average. If you give files and no period, the period is the time that their readings "
          "cover.",
      .examples = {"gpuacct efficiency --month last --by project --sort -idle_cost",
                   "gpuacct efficiency --idle --idle-for 12h", "gpuacct efficiency --month 2025-10 metrics/ sacct.txt"},
      .groups = with_common_options(
          {{"Options",
            {{"by", "KEYS", "Group the workloads by these keys", efficiency_groups(), Option::Takes::list},
             {"idle", "", "List the workloads that are idle now instead"},
             {"idle-for", "DURATION", "With --idle: only those idle for at least this long; by default 24h"},
             {"idle-below", "PERCENT",
              "A GPU is idle while its activity over five minutes is at most this; by default 1%"}}},
           period_options()}),
      .columns = [] { return efficiency_table({}, ""); },
      .other_columns = {{"--idle", [] { return idle_table({}, ""); }}},
      .run = run_efficiency};
}

}  // namespace gpuacct::cmd
