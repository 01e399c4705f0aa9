#include "gpuacct/reports/usage.h"

#include "app/filter_gaps.h"
#include "app/history.h"
#include "app/inputs.h"
#include "app/options.h"
#include "gpuacct/audit/audit.h"

namespace gpuacct::cmd {
namespace {

ExitCode run_usage(Context& context) {
  const Interval period = period_of(context);
  const std::vector<Cluster> clusters = read_history(context, period, Notes::Level::note, {Topic::history}, true);
  report_audit(audit_period(clusters, period.clip({.end = context.now}), context.terms(), context.filter),
               context.notes);
  report_filter_gaps(context, clusters, Topic::history, period);
  const std::vector<std::string> by = context.args.all("by");
  const auto totals = add_up_usage(clusters, period, context.terms(), usage_grouping(by), context.filter, context.notes,
                                   read_options(context).threads);
  context.print(usage_table(totals, by));
  return ExitCode::done;
}

}  // namespace

Command usage() {
  return {
      .name = "usage",
      .summary = "The GPU hours that each project held, without prices",
      .description =
          "A row for each cluster, project, product and profile, or for each value of --by. A GPU counts for as "
          "long as it was held, busy or not, and outages are not taken off. Slurm's shards, MPS shares and units of"
          " unknown size always have rows of their own.",
      .examples = {"gpuacct usage --month last sacct.txt",
                   "gpuacct usage --month 2025-10 --by user --sort -gpu_hours sacct.txt",
                   "gpuacct usage --from 2025-10-01 --until 2025-10-08 --by day,product metrics/"},
      .groups = {{"Options", {{"by", "KEYS", "Group the hours by these keys", usage_groups(), Option::Takes::list}}},
                 period_options(),
                 adding(filter_options(), {user_option(), partition_option()}),
                 output_options(),
                 input_options()},
      .columns = [] { return usage_table({}, usage_groups()); },
      .run = run_usage,
      .unused_tables = tables_of_money()};
}

}  // namespace gpuacct::cmd
