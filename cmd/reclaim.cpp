#include "gpuacct/reports/reclaim.h"

#include <algorithm>

#include "app/findings.h"
#include "app/inputs.h"
#include "app/options.h"
#include "gpuacct/base/text.h"

namespace gpuacct::cmd {
namespace {

/// Kubernetes' commands are written for oc. They go to the context of the cluster's source, if it has one.
std::vector<std::string> preamble_for(const Context& context, const std::vector<Reclaim>& plan) {
  const auto step =
      std::ranges::find(plan, Platform::kubernetes, [](const Reclaim& each) { return each.cluster->platform; });
  if (step == plan.end()) return {};
  std::string options;
  for (const Source& source : context.config.sources) {
    if (source.name != step->cluster->name) continue;
    for (const std::string key : {"kubeconfig", "context"}) {
      if (!source.setting(key).empty()) options += " " + shell_word("--" + key + "=" + source.setting(key));
    }
    if (source.api) options += " " + shell_word("--server=" + source.api->url);
  }
  return {
      "client=$(command -v oc || command -v kubectl) || { echo 'neither oc nor kubectl is on the PATH' >&2; exit 1; }",
      fmt::format(R"(oc() {{ command "$client"{} "$@"; }})", options)};
}

ExitCode run(Context& context) {
  const CheckOptions options = check_options(context);
  const std::vector<Cluster> clusters =
      read_present(context, {Topic::holdings, Topic::owners, Topic::readings}, Needs::first, readings_needed(options));
  const std::vector<ClusterFinding> findings =
      run_checks(clusters, context.terms(), options, context.filter, context.notes);
  const std::vector<Reclaim> plan = plan_reclaim(findings);
  if (wants_prose(context)) {
    context.write(reclaim_script(plan, context.now, preamble_for(context, plan)));
  } else {
    context.print(reclaim_table(plan));
  }
  return ExitCode::done;
}

}  // namespace

Command reclaim() {
  return {.name = "reclaim",
          .summary = "A shell script that would free the leftovers",
          .description =
              "Prints a commented script that stops what 'check' calls leftovers or idle, each at its top owner and "
              "reversibly "
              "where the platform allows. gpuacct itself changes nothing. With -o it gives the steps as rows.",
          .examples = {"gpuacct reclaim cluster.json --output-file reclaim.sh",
                       "scontrol -d show job | gpuacct reclaim --max-age 14d"},
          .groups = with_common_options({{"Options", {max_age_option(), idle_for_option()}}}),
          .columns = [] { return reclaim_table({}); },
          .run = run};
}

}  // namespace gpuacct::cmd
