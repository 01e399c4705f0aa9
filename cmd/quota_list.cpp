#include "app/inputs.h"
#include "app/options.h"
#include "gpuacct/reports/quotas.h"

namespace gpuacct::cmd {
namespace {

ExitCode run(Context& context) {
  const std::vector<Cluster> clusters = read_present(context, {Topic::quotas});
  const std::vector<QuotaRow> rows = list_quotas(clusters, context.filter);
  if (rows.empty() && context.filter.empty()) context.notes.note("the input has no limit on GPUs");
  if (context.args.has("node")) context.notes.warn("--node has no effect here: a quota is not on any node");
  context.print(quota_table(rows));
  return ExitCode::done;
}

}  // namespace

Command quota_list() {
  return {
      .name = "quota list",
      .summary = "The limits on GPUs, and how much of each is used",
      .description =
          "A row for each limit, in the platform's own units. Limits are separate gates on the same hardware, so they "
          "have no total: a job has to pass every one that applies to it.",
      .examples = {"gcloud compute regions describe us-west1 | gpuacct quota list",
                   "oc get resourcequotas -A -o json | gpuacct quota list --sort free"},
      .groups = with_common_options({}),
      .columns = [] { return quota_table({}); },
      .run = run};
}

}  // namespace gpuacct::cmd
