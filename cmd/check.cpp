#include "gpuacct/reports/check.h"

#include <algorithm>

#include "app/findings.h"
#include "app/inputs.h"
#include "app/options.h"
#include "kubernetes/client.h"

namespace gpuacct::cmd {
namespace {

ExitCode run_check(Context& context) {
  const Severity threshold = context.args.get("fail-on", parse_severity).value_or(Severity::warning);
  const CheckOptions options = check_options(context);
  const std::vector<Cluster> clusters =
      has_only_budgets(context)
          ? std::vector<Cluster>()
          : read_present(context, {.main = Topic::nodes,
                                   .also = {Topic::holdings, Topic::quotas, Topic::owners, Topic::readings},
                                   .any_will_do = true,
                                   .recent = readings_needed(options)});
  std::vector<ClusterFinding> findings = run_checks(clusters, context.terms(), options, context.filter, context.notes);
  for (const Cluster& cluster : clusters) note_unchecked(cluster, context.notes);
  const std::vector<std::string> skipped = context.args.all("skip");
  const Cluster no_cluster;
  if (std::ranges::count(skipped, "budget-near") == 0 || std::ranges::count(skipped, "budget-exceeded") == 0) {
    for (const Finding& finding : check_budgets(context, context.notes).findings)
      findings.push_back({&no_cluster, finding});
    std::ranges::stable_sort(findings, std::greater(), [](const ClusterFinding& row) { return row.finding.severity; });
  }
  std::erase_if(findings,
                [&](const ClusterFinding& row) { return std::ranges::count(skipped, row.finding.check.str()) > 0; });

  const bool for_people = context.style().format == Format::table || context.style().format == Format::wide;
  if (context.wants_prose() || (for_people && findings.empty())) {
    context.write(kubernetes::with_client_name(describe_findings(findings)));
  } else {
    context.print(findings_table(findings));
  }
  if (findings.empty()) context.hush();
  const auto fails = [&](const ClusterFinding& row) { return row.finding.severity >= threshold; };
  return std::ranges::any_of(findings, fails) ? ExitCode::no : ExitCode::done;
}

}  // namespace

Command check() {
  return {
      .name = "check",
      .summary = "Problems that need attention, and how to fix them",
      .description =
          "Looks for lost labels, vanished cards, products without a name or a rate, stuck pods, quotas that are "
          "exceeded or have no effect, idle GPUs, budgets that are nearly used up, and leftovers: workloads that "
          "hold GPUs and seem forgotten. Each finding has a name, a severity and a fix. It prints nothing when all "
          "is well, and exits 1 if a finding is at least as severe as --fail-on.",
      .examples = {"oc get nodes,pods,resourcequotas,notebooks -A -o json | gpuacct check",
                   "gpuacct check --fail-on error --skip node-unavailable -o json dumps/"},
      .groups = {adding({"Options",
                         {{"fail-on", "SEVERITY", "Exit 1 on a finding of this severity or worse; by default warning",
                           severity_names()},
                          {"skip", "CHECKS", "Leave out the findings with these names", check_names(),
                           Option::Takes::list},
                          idle_for_option()}},
                        leftover_options()),
                 filter_options(), output_options("Print rows in this format, instead of the list"), input_options()},
      .columns = [] { return findings_table({}); },
      .run = run_check,
      .unwanted_notes = {"one-namespace-only"}};
}

}  // namespace gpuacct::cmd
