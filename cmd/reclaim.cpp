#include "gpuacct/reports/reclaim.h"

#include <algorithm>

#include "app/findings.h"
#include "app/inputs.h"
#include "app/options.h"

namespace gpuacct::cmd {
namespace {

std::vector<std::string> preamble_for(const std::vector<Reclaim>& plan) {
  const auto uses_oc = [](const Reclaim& step) { return step.cluster->platform == Platform::kubernetes; };
  if (std::ranges::none_of(plan, uses_oc)) return {};
  return {R"(command -v oc >/dev/null || oc() { kubectl "$@"; })"};
}

ExitCode run(Context& context) {
  const CheckOptions options = check_options(context);
  const std::vector<Cluster> clusters = read_present(context, {Topic::holdings, Topic::owners});
  std::vector<ClusterFinding> findings = run_checks(clusters, context.terms(), options, context.filter, context.notes);
  const std::vector<Reclaim> plan = plan_reclaim(findings);
  if (wants_prose(context)) {
    context.write(reclaim_script(plan, context.now, preamble_for(plan)));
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
              "Prints a commented script that stops what 'check' calls leftovers, each at its top owner and reversibly "
              "where the platform allows. gpuacct itself changes nothing. With -o it gives the steps as rows.",
          .examples = {"gpuacct reclaim cluster.json --output-file reclaim.sh",
                       "scontrol -d show job | gpuacct reclaim --max-age 14d"},
          .groups = with_common_options({{"Options", {max_age_option()}}}),
          .columns = [] { return reclaim_table({}); },
          .run = run};
}

}  // namespace gpuacct::cmd
