#include "gpuacct/reports/quota_why.h"

#include "app/findings.h"
#include "app/inputs.h"
#include "app/options.h"
#include "gpuacct/base/text.h"
#include "gpuacct/system/files.h"

namespace gpuacct::cmd {
namespace {

ExitCode run(Context& context) {
  std::vector<std::string>& operands = context.args.operands;
  if (operands.empty() || operands.front() == "-" || (contains(operands.front(), "/") && file_exists(operands.front())))
    fail("name the project first, as in 'gpuacct quota why vision-lab cluster.json'");
  const Symbol project(operands.front());
  operands.erase(operands.begin());
  const std::vector<Cluster> clusters =
      read_present(context, {Topic::quotas, Topic::holdings, Topic::owners}, Needs::any);
  const auto stories = explain_quota(clusters, project, context.terms(), context.now, context.notes);
  wants_prose(context) ? context.write(tell_stories(stories)) : context.print(stories_table(stories));
  return ExitCode::done;
}

}  // namespace

Command quota_why() {
  return {
      .name = "quota why",
      .summary = "What fills a project's quota, and what that blocks",
      .operands = "PROJECT [INPUT...]",
      .description =
          "Each limit on the project's GPUs with who fills it, what the quota counts and no GPU stands behind, which "
          "workbenches are stopped or blocked, and every limit that blocks them. With -o it gives the same as rows.",
      .examples = {"oc get resourcequotas,notebooks,pods -n vision-lab -o json | gpuacct quota why vision-lab",
                   "(scontrol show assoc_mgr; scontrol -d show job) | gpuacct quota why physics"},
      .groups = {filters_named({"cluster"}), output_options(), input_options()},
      .columns = [] { return stories_table({}); },
      .run = run};
}

}  // namespace gpuacct::cmd
