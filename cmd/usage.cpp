#include "gpuacct/reports/usage.h"

#include "app/history.h"
#include "app/options.h"

namespace gpuacct::cmd {
namespace {

ExitCode run(Context& context) {
  const Interval period = period_of(context);
  const std::vector<Cluster> clusters = read_history(context, period, Notes::Level::note);
  context.print(usage_table(clusters, period, context.terms(), context.args.all("by"), context.filter, context.notes));
  return ExitCode::done;
}

Table no_rows() {
  Filter filter;
  Notes notes;
  return usage_table({}, {}, {}, usage_groups(), filter, notes);
}

}  // namespace

Command usage() {
  return {
      .name = "usage",
      .summary = "The time for which GPUs were held, unpriced",
      .description =
          "A row for each cluster, project, product and profile, or for each value of --by. Time held counts whatever "
          "the activity, and outages are not taken off. Shards, MPS and units of unknown size always have rows of "
          "their own.",
      .examples = {"gpuacct usage --month last sacct.txt",
                   "gpuacct usage --month 2025-10 --by user --sort -gpu_hours sacct.txt",
                   "gpuacct usage --from 2025-10-01 --until 2025-10-08 --by day,product metrics/"},
      .groups = with_common_options(
          {{"Options", {{"by", "KEYS", "Add up the time by these", usage_groups(), Option::Takes::list}}},
           period_options()}),
      .columns = no_rows,
      .run = run};
}

}  // namespace gpuacct::cmd
