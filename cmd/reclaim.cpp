#include "gpuacct/reports/reclaim.h"

#include <algorithm>
#include <iterator>
#include <map>

#include "app/findings.h"
#include "app/inputs.h"
#include "app/options.h"
#include "app/sources.h"
#include "gpuacct/base/text.h"

namespace gpuacct::cmd {
namespace {

/// Points the script's commands at the clusters that their sources name.
std::vector<std::string> preamble_for(const Context& context, const std::vector<Reclaim>& plan) {
  std::map<Platform, Source> sources;
  for (const Reclaim& step : plan) {
    const Source* const found = source_of(context, *step.cluster);
    sources.emplace(step.cluster->platform, found != nullptr ? *found : Source{.platform = step.cluster->platform});
  }
  std::vector<std::string> lines;
  for (const auto& [platform, source] : sources) {
    if (!source.prefix.empty())
      lines.push_back(fmt::format("# {} is asked through {}, so run this script there.", quote(source.label()),
                                  quote(join(source.prefix, " "))));
    for (const Reader& reader : all_readers()) {
      if (reader.shell_preamble != nullptr) std::ranges::copy(reader.shell_preamble(source), std::back_inserter(lines));
    }
  }
  return lines;
}

ExitCode run_reclaim(Context& context) {
  const CheckOptions options = check_options(context);
  const std::vector<Cluster> clusters = read_present(
      context, {.main = Topic::holdings, .also = {Topic::owners, Topic::readings}, .recent = readings_needed(options)});
  const std::vector<ClusterFinding> findings =
      run_checks(clusters, context.terms(), options, context.filter, context.notes);
  const std::vector<Reclaim> plan = plan_reclaim(findings);
  if (context.wants_prose()) {
    context.write(reclaim_script(plan, context.now, preamble_for(context, plan)));
  } else {
    context.print(reclaim_table(plan));
  }
  return ExitCode::done;
}

}  // namespace

Command reclaim() {
  return {.name = "reclaim",
          .summary = "Print a shell script that frees forgotten and idle GPUs",
          .description =
              "Prints a commented script that stops the workloads which 'gpuacct check' reports as leftovers or as "
              "idle. It stops the object that owns a pod, so that the pod does not come back, and in a way that can be "
              "undone where the platform has one. gpuacct itself changes nothing: read the script, then run it.",
          .examples = {"gpuacct reclaim cluster.json --output-file reclaim.sh",
                       "scontrol -d show job | gpuacct reclaim --max-age 14d"},
          .groups = {adding({"Options", {idle_for_option()}}, leftover_options()), filter_options(),
                     output_options("Print the steps as rows in this format, instead of the script"),
                     hiding({"ledger"}, input_options())},
          .columns = [] { return reclaim_table({}); },
          .run = run_reclaim};
}

}  // namespace gpuacct::cmd
