#include "gpuacct/reports/quota_fit.h"

#include <algorithm>

#include "app/inputs.h"
#include "app/need.h"
#include "app/options.h"
#include "gpuacct/base/text.h"
#include "gpuacct/quotas/placing.h"

namespace gpuacct::cmd {
namespace {

ExitCode run_quota_fit(Context& context) {
  const Arguments& args = context.args;
  std::optional<Need> need = need_in(args);
  if (!need) fail("say what one job needs, as in --need k80:2");
  need->spot = args.has("spot") || args.has("preemptible");
  need->regions = args.all("region");
  need->user = Symbol(args.text("user").value_or(""));
  need->queue = Symbol(args.text("queue").value_or(""));
  need->qos = Symbol(args.text("qos").value_or(""));
  need->partition = Symbol(args.text("partition").value_or(""));
  if (need->partition.str().find(',') != std::string::npos) fail("--partition takes one name; ask for each in turn");
  const auto jobs = args.count("jobs", 1, 1'000'000);

  const std::vector<Cluster> clusters = read_present(context, {.main = Topic::quotas});
  const FitReport report = fit_quotas(clusters, *need, jobs, context.filter, context.notes);
  warn_if_no_node(*need, clusters, context.terms().hosts, context.now, context.notes);
  context.write(context.format(fit_table(report), context.style()) +
                (context.wants_prose() ? describe_fit(report) : ""));
  return report.verdict == FitVerdict::no ? ExitCode::no : ExitCode::done;
}

}  // namespace

Command quota_fit() {
  return {.name = "quota fit",
          .summary = "Whether a job fits the quotas, and how many fit at once",
          .description =
              "A row for each project and each region or queue. It says whether the job is within every limit on GPUs, "
              "how many such jobs fit at once, which limit is the tightest, and which command raises it. Add --cpus and"
              " --memory to check those limits too. It exits 1 if a project has no room or, with --jobs, if the "
              "projects together have too little. It exits 3 if a limit is unknown. Room in a quota does not mean that "
              "a card is free.",
          .examples = {"gcloud compute regions describe us-west1 | gpuacct quota fit --need k80:2",
                       "gpuacct quota fit --need type=nvidia-tesla-k80,count=2 --region us-west1 --jobs 40 projects/",
                       "scontrol show assoc_mgr | gpuacct quota fit --need p100:2 --project physics --user bob"},
          .groups = {adding({"Options",
                             need_options("One job's GPUs: k80:2, type=nvidia-tesla-k80,count=2, 1g.5gb:1 or just 2")},
                            {{"jobs", "N", "Check whether the projects together can run this many jobs at once"},
                             {"region", "NAME", "Only these regions", {}, Option::Takes::list},
                             {"spot", "", "The job is a Spot or preemptible VM"},
                             {"preemptible", "", "The same as --spot"},
                             {"user", "NAME", "Also apply this Slurm user's own limits"},
                             {"qos", "NAME", "The job's Slurm QOS, if it is not the default"},
                             {"partition", "NAME", "The job's Slurm partition, if the user has an association for it"},
                             {"queue", "NAME",
                              "Only this queue: a ClusterQueue or LocalQueue of Kueue, or a Queue of KAI or Volcano"}}),
                     filters_named({"cluster", "project"}), output_options(), present_input_options()},
          .columns = [] { return fit_table({}); },
          .run = run_quota_fit,
          .unused_tables = tables_of_money()};
}

}  // namespace gpuacct::cmd
