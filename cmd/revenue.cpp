#include "gpuacct/reports/revenue.h"

#include "app/history.h"
#include "app/options.h"

namespace gpuacct::cmd {
namespace {

ExitCode run_revenue(Context& context) {
  if (context.args.has("project"))
    fail("unsold hours belong to no project; 'gpuacct invoice --project' has what one pays");
  const Interval period = period_of(context);
  const std::vector<Cluster> clusters =
      read_history(context, period, Notes::Level::note, {Topic::history, Topic::nodes});
  const auto rows = revenue_of(clusters, period, context.now, context.terms(), context.filter, context.notes);
  context.print(revenue_table(rows, context.terms().currency, context.args.all("by")));
  return ExitCode::done;
}

}  // namespace

Command revenue() {
  return {.name = "revenue",
          .summary = "What was sold of what was owned",
          .description =
              "A row for each cluster and product, or for each value of --by. The hours owned are sold, unsold, "
              "unavailable or not billable, and the revenue is the invoice's total for GPUs. Where the nodes' capacity "
              "has no history, a snapshot or the hostname table stands for it.",
          .examples = {"gpuacct revenue --month last", "gpuacct revenue --month last --product A100 --by platform",
                       "gpuacct revenue --month 2025-10 sacct.txt nodes.txt"},
          .groups = {{"Options", {{"by", "KEYS", "Add up the rows by these", revenue_groups(), Option::Takes::list}}},
                     period_options(),
                     hiding({"project"}, filter_options()),
                     output_options(),
                     input_options()},
          .columns = [] { return revenue_table({}, ""); },
          .run = run_revenue};
}

}  // namespace gpuacct::cmd
