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
  return {
      .name = "revenue",
      .summary = "How many of the available GPU hours were sold, and for what",
      .description =
          "A row for each cluster and product, or for each value of --by. It divides the hours of the GPUs that you"
          " own into sold, unsold, unavailable and not billable. The revenue is the invoice's total for GPUs. If "
          "there is no history of the nodes' capacity, it is taken from a snapshot or from the hostname table.",
      .examples = {"gpuacct revenue --month last", "gpuacct revenue --month last --product A100 --by platform",
                   "gpuacct revenue --month 2025-10 sacct.txt nodes.txt"},
      .groups = {{"Options", {{"by", "KEYS", "Group the rows by these keys", revenue_groups(), Option::Takes::list}}},
                 period_options(),
                 hiding({"project"}, filter_options()),
                 output_options(),
                 input_options()},
      .columns = [] { return revenue_table({}, ""); },
      .run = run_revenue};
}

}  // namespace gpuacct::cmd
