#include "gpuacct/reports/efficiency.h"

#include <algorithm>
#include <iterator>

#include "app/options.h"
#include "app/readings.h"

namespace gpuacct::cmd {
namespace {

void print_idle(Context& context, Seconds at_least) {
  if (context.args.has("by")) fail("--idle-for lists workloads; leave out --by");
  const auto [clusters, how] = read_recent(context, at_least);
  std::vector<Idle> idle;
  for (const Cluster& cluster : clusters) {
    std::ranges::move(find_idle(cluster, at_least, how, context.terms(), context.filter, context.notes),
                      std::back_inserter(idle));
  }
  context.print(idle_table(idle));
}

ExitCode run(Context& context) {
  if (const auto at_least = context.args.get("idle-for", parse_duration)) {
    print_idle(context, *at_least);
    return ExitCode::done;
  }
  const auto [clusters, how] = read_measured(context);
  const auto workloads = measure(clusters, how, context.terms(), context.filter, context.notes);
  context.print(efficiency_table(workloads, context.args.all("by")));
  return ExitCode::done;
}

}  // namespace

Command efficiency() {
  return {.name = "efficiency",
          .summary = "What was used of what was held",
          .description =
              "A row for each workload, or for each value of --by, from the readings of dcgm-exporter, cAdvisor, "
              "nvidia-smi or Slurm. Time without a reading is unknown, never idle. Slurm records only peaks, so its "
              "jobs have no mean. With files and no period, the period is the time that the readings span.",
          .examples = {"gpuacct efficiency --month last --by project --sort -idle_cost",
                       "gpuacct efficiency --idle-for 24h", "gpuacct efficiency --month 2025-10 metrics/ sacct.txt"},
          .groups = with_common_options(
              {{"Options",
                {{"by", "KEYS", "Add up the workloads by these", efficiency_groups(), Option::Takes::list},
                 {"idle-for", "DURATION", "List what is idle now and has been for so long, with idle_since and gpus"},
                 {"idle-below", "PERCENT", "Five minutes with at most this activity are idle; by default 1%"}}},
               period_options()}),
          .columns = [] { return efficiency_table({}); },
          .run = run};
}

}  // namespace gpuacct::cmd
