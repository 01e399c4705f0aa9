#include "gpuacct/reports/quota_list.h"

#include <algorithm>

#include "app/inputs.h"
#include "app/options.h"

namespace gpuacct::cmd {
namespace {

ExitCode run_quota_list(Context& context) {
  const std::vector<Cluster> clusters = read_present(context, {.main = Topic::quotas});
  const std::vector<QuotaRow> rows = list_quotas(clusters, context.filter);
  if (rows.empty() && context.filter.empty()) context.notes.note({"no-gpu-limits"}, "the input has no limit on GPUs");
  if (context.args.has("node"))
    context.notes.warn({"option-without-effect", "--node"}, "--node has no effect here: a quota is not on any node");
  const auto is_for_a_card = [](const Quota& quota) { return product_of(quota).has_value(); };
  const auto names_cards = [&](const Cluster& cluster) {
    return std::ranges::any_of(cluster.snapshot.quotas, is_for_a_card);
  };
  if (context.args.has("product") && std::ranges::none_of(clusters, names_cards))
    context.notes.warn({"option-without-effect", "--product"},
                       "--product has no effect here: these limits name no product");
  context.print(quota_table(rows));
  return ExitCode::done;
}

}  // namespace

Command quota_list() {
  return {.name = "quota list",
          .summary = "The limits on GPUs, and how much of each is used",
          .description =
              "A row for each limit, in the platform's own units. There is no total, because several limits can cover "
              "the same GPUs: a job has to be within every one that applies to it.",
          .examples = {"gcloud compute regions describe us-west1 | gpuacct quota list",
                       "oc get resourcequotas -A -o json | gpuacct quota list --sort free"},
          .groups = {hiding({"node"}, filter_options()), output_options(), present_input_options()},
          .columns = [] { return quota_table({}); },
          .run = run_quota_list,
          .unused_tables = tables_of_money()};
}

}  // namespace gpuacct::cmd
