#include "gpuacct/reports/quota_diff.h"

#include <algorithm>

#include "app/inputs.h"
#include "app/options.h"
#include "app/sources.h"
#include "gpuacct/base/text.h"
#include "gpuacct/system/files.h"

namespace gpuacct::cmd {
namespace {

/// A file wins over a source of the same name.
std::vector<Cluster> read_side(Context& context, const std::string& name) {
  const bool is_source =
      !file_exists(name) && std::ranges::count(context.config.sources, Symbol(name), &Source::name) > 0;
  std::vector<Cluster> clusters = is_source
                                      ? read_all(context, {}, sources_named(context, name), {.topics = {Topic::quotas}})
                                      : read_paths(context, {name});
  for (const Cluster& cluster : clusters) context.notes.add(cluster.topics.notes(Topic::quotas));
  return clusters;
}

ExitCode run(Context& context) {
  const std::vector<std::string>& sides = context.args.operands;
  if (sides.size() != 2) fail("expected two files, folders or sources to compare, and got {}", sides.size());
  if (sides[0] == "-" && sides[1] == "-") fail("standard input can be only one of the two");
  if (context.args.has("source")) fail("give a source's name in the place of A or B, without --source");
  const auto limits = [&](const std::vector<Cluster>& clusters, const std::string& side, std::string_view option) {
    Filter filter({.projects = context.args.all(option)});
    return within(side, [&] { return limits_of_one_project(clusters, filter); });
  };
  const std::vector<Cluster> left = read_side(context, sides[0]);
  const std::vector<Cluster> right = read_side(context, sides[1]);
  const auto left_limits = limits(left, sides[0], "left");
  const auto differences =
      diff_quotas(left_limits, limits(right, sides[1], "right"), context.args.has("all"), context.filter);
  context.print(differences_table(differences));
  return differences.empty() ? ExitCode::done : ExitCode::no;
}

}  // namespace

Command quota_diff() {
  return {
      .name = "quota diff",
      .summary = "The limits on GPUs that differ between two projects",
      .operands = "A B",
      .description =
          "A and B are each a file, a folder or a configured source with one project's quotas. Limits are joined by "
          "scope and metric, and those that gate ordinary work come first. It exits 1 if any differ.",
      .examples = {"gpuacct quota diff new-project.yaml old-project.yaml",
                   "gpuacct quota diff quotas.json quotas.json --left vision-lab --right speech-lab --all"},
      .groups = {{"Options",
                  {{"all", "", "Also the limits on CPUs, disks and all else"},
                   {"left", "PROJECT", "The project of A to compare, if it has several"},
                   {"right", "PROJECT", "Likewise for B"}}},
                 filters_named({"product"}),
                 output_options(),
                 input_options()},
      .columns = [] { return differences_table({}); },
      .run = run};
}

}  // namespace gpuacct::cmd
