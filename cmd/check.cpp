#include <unistd.h>

#include <algorithm>

#include "app/findings.h"
#include "app/inputs.h"
#include "app/options.h"
#include "gpuacct/base/text.h"
#include "gpuacct/system/terminal.h"

namespace gpuacct::cmd {
namespace {

/// cron mails whatever is printed, so a clean run keeps its plain notes for a terminal.
void hush(Notes& notes) {
  Notes grave;
  for (const auto& [level, text] : notes.entries()) {
    if (level != Notes::Level::note) grave.add(level, text);
  }
  notes = std::move(grave);
}

ExitCode run(Context& context) {
  const Severity threshold = context.args.get("fail-on", parse_severity).value_or(Severity::warning);
  const CheckOptions options = check_options(context);
  const std::vector<Cluster> clusters =
      read_present(context, {Topic::nodes, Topic::holdings, Topic::quotas, Topic::owners, Topic::readings}, Needs::any,
                   readings_needed(options));
  std::vector<ClusterFinding> findings = run_checks(clusters, context.terms(), options, context.filter, context.notes);
  for (const Cluster& cluster : clusters) note_unchecked(cluster, context.notes);
  const std::vector<std::string> skipped = context.args.all("skip");
  std::erase_if(findings,
                [&](const ClusterFinding& row) { return std::ranges::count(skipped, row.finding.check.str()) > 0; });

  const bool for_people = context.style().format == Format::table || context.style().format == Format::wide;
  if (wants_prose(context) || (for_people && findings.empty())) {
    context.write(describe_findings(findings));
  } else {
    context.print(findings_table(findings));
  }
  if (findings.empty() && !is_terminal(STDERR_FILENO)) hush(context.notes);
  const auto fails = [&](const ClusterFinding& row) { return row.finding.severity >= threshold; };
  return std::ranges::any_of(findings, fails) ? ExitCode::no : ExitCode::done;
}

}  // namespace

Command check() {
  return {
      .name = "check",
      .summary = "What needs attention",
      .description =
          "Looks for lost labels, vanished cards, products without a name or a rate, stuck pods, quotas that are "
          "exceeded or without effect, leftovers, and GPUs that readings show to be idle. Each finding has a stable "
          "name, a severity and a fix. It "
          "prints nothing when all is well, and exits 1 on a finding at or above --fail-on.",
      .examples = {"oc get nodes,pods,resourcequotas,notebooks -A -o json | gpuacct check",
                   "gpuacct check --fail-on error --skip node-unavailable -o json dumps/"},
      .groups = with_common_options(
          {{"Options",
            {{"fail-on", "SEVERITY", "The least severity that makes it exit 1; by default warning", severity_names()},
             {"skip", "CHECKS", "Leave out the findings of these names", {}, Option::Takes::list},
             max_age_option(),
             idle_for_option()}}}),
      .columns = [] { return findings_table({}); },
      .run = run};
}

}  // namespace gpuacct::cmd
