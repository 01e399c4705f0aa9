#include "gpuacct/reports/quota_why.h"

#include "app/inputs.h"
#include "app/options.h"
#include "gpuacct/base/text.h"
#include "gpuacct/system/files.h"
#include "kubernetes/client.h"

namespace gpuacct::cmd {
namespace {

/// The project from --project, or else from the first operand, which is then removed from the inputs.
Symbol take_project(Context& context) {
  if (const auto named = context.args.text("project")) {
    context.filter = Filter({.clusters = context.args.all("cluster")});
    return Symbol(*named);
  }
  std::vector<std::string>& operands = context.args.operands;
  if (operands.empty() || operands.front() == "-" || (contains(operands.front(), "/") && file_exists(operands.front())))
    fail("name the project first, as in 'gpuacct quota why vision-lab cluster.json'");
  const Symbol project(operands.front());
  operands.erase(operands.begin());
  context.args.options["project"] = {project.str()};
  return project;
}

ExitCode run_quota_why(Context& context) {
  const Symbol project = take_project(context);
  const std::vector<Cluster> clusters =
      read_present(context, {.main = Topic::quotas, .also = {Topic::holdings, Topic::owners}, .any_will_do = true});
  const auto stories = explain_quota(clusters, project, context.terms(), context.now, context.notes);
  context.wants_prose() ? context.write(kubernetes::with_client_name(tell_stories(stories)))
                        : context.print(stories_table(stories));
  return ExitCode::done;
}

}  // namespace

Command quota_why() {
  return {.name = "quota why",
          .summary = "What fills a project's quota, and what that blocks",
          .operands = "PROJECT [INPUT...]",
          .description =
              "Shows each limit on the project's GPUs and the workloads that use it up, including any that count "
              "against the quota without holding a GPU. It also lists the workbenches that are stopped or cannot start,"
              " with every limit that blocks them.",
          .examples = {"oc get resourcequotas,notebooks,pods -n vision-lab -o json | gpuacct quota why vision-lab",
                       "(scontrol show assoc_mgr; scontrol -d show job) | gpuacct quota why physics"},
          .groups = {adding(filters_named({"cluster"}),
                            {project_option("Another way to give PROJECT", Option::Takes::one)}),
                     output_options("Print rows in this format, instead of sentences"), present_input_options()},
          .columns = [] { return stories_table({}); },
          .run = run_quota_why};
}

}  // namespace gpuacct::cmd
