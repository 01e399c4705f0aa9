#include "gpuacct/reports/holders.h"

#include "app/filter_gaps.h"
#include "app/inputs.h"
#include "app/options.h"
#include "gpuacct/audit/audit.h"

namespace gpuacct::cmd {
namespace {

ExitCode run_holders(Context& context) {
  const std::vector<Cluster> clusters =
      read_present(context, {.main = Topic::holdings, .also = {Topic::owners}, .is_audited = true});
  report_audit(audit_holders(clusters, context.terms(), context.now, context.filter), context.notes);
  report_filter_gaps(context, clusters, Topic::holdings);
  const std::vector<std::string> by = context.args.all("by");
  const Terms& terms = context.terms();
  if (!context.args.has("waiting")) {
    context.print(
        holders_table(list_holders(clusters, terms, context.now, context.filter, context.notes), terms.currency, by));
    return ExitCode::done;
  }
  Filter all;
  Notes unused;
  const auto supply =
      by.empty() ? std::vector<Stock>() : take_inventory(clusters, terms.hosts, context.now, all, unused);
  context.print(waiting_table(list_waiting(clusters, terms, context.now, context.filter, context.notes), supply,
                              terms.currency, by));
  return ExitCode::done;
}

}  // namespace

Command holders() {
  return {
      .name = "holders",
      .summary = "Who holds the GPUs now",
      .description =
          "A row for each workload, node and product. A Kubernetes workload is shown as the object that owns its "
          "pods, such as a workbench or a model server. The stop column has the command that would free its GPUs; "
          "gpuacct never runs it.",
      .examples = {"oc get nodes,pods -A -o json | gpuacct holders --project vision-lab",
                   "scontrol -d show job | gpuacct holders --by user", "gpuacct holders --waiting cluster.json"},
      .groups = {{"Options",
                  {{"by", "KEYS", "Group the rows by these keys", holder_groups(), Option::Takes::list},
                   {"waiting", "", "List the workloads that wait for GPUs instead, and why they wait"}}},
                 adding(filters_with_labels("Only the workloads with these labels, as for kubectl: 'team=bio,!test'"),
                        {user_option(), partition_option()}),
                 output_options(),
                 present_input_options()},
      .columns = [] { return holders_table({}, ""); },
      .other_columns = {{"--by", [] { return holders_table({}, "", holder_groups()); }},
                        {"--waiting --by product", [] { return waiting_table({}, {}, "", {"product"}); }}},
      .run = run_holders};
}

}  // namespace gpuacct::cmd
