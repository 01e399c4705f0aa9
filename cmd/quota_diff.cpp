#include "gpuacct/reports/quota_diff.h"

#include <algorithm>

#include "app/inputs.h"
#include "app/options.h"
#include "app/sources.h"
#include "gpuacct/base/text.h"
#include "gpuacct/books/preparation.h"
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
  // Ignore the site's ColdFront allocations, which would add every other project to each side.
  Config own = context.config;
  own.allocations.clear();
  own.coldfront.reset();
  apply_site_tables(own, clusters, {Topic::quotas}, {context.now, context.now + 1}, context.notes);
  for (const Cluster& cluster : clusters) context.notes.add(cluster.topics.notes(Topic::quotas));
  return clusters;
}

/// Google limits all GPUs together for a project, and each product in each region.
bool lacks_regions(const std::vector<Cluster>& clusters) {
  return std::ranges::any_of(clusters, [](const Cluster& cluster) {
    const std::vector<Quota>& quotas = cluster.snapshot.quotas;
    return cluster.platform == Platform::gcloud && !quotas.empty() &&
           std::ranges::all_of(quotas, [](const Quota& quota) { return quota.scope.str() == "global"; });
  });
}

ExitCode run_quota_diff(Context& context) {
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
  const ProjectLimits of_left = limits(left, sides[0], "left");
  const ProjectLimits of_right = limits(right, sides[1], "right");
  std::vector<QuotaDifference> differences = diff_quotas(of_left.limits, of_right.limits, context.filter);
  const bool all = context.args.has("all");
  const std::size_t left_out =
      std::erase_if(differences, [&](const QuotaDifference& each) { return !all && !each.either().unit; });
  std::vector<std::string> remarks;
  if (differences.empty()) {
    remarks.emplace_back(all ? "no limits differ" : "no limits on GPUs differ");
  } else if (of_left.project != of_right.project) {
    remarks.push_back(fmt::format("left is {}, right is {}", of_left.project.str(), of_right.project.str()));
  }
  if (left_out > 0) remarks.push_back(fmt::format("--all adds {} on other things", counted(left_out, "difference")));
  if (!remarks.empty()) context.notes.note({"quota-diff-summary"}, "{}", join(remarks, "; "));
  if (lacks_regions(left) || lacks_regions(right)) {
    const bool only_left = !lacks_regions(right);
    context.notes.note(
        {"no-regions"},
        "{} only the limits of a whole project; those of each GPU product are in its regions, which '{}' gives",
        only_left || !lacks_regions(left) ? sides[only_left ? 0 : 1] + " has" : "both have",
        (only_left ? left : right).front().topics.command(Topic::quotas));
  }
  context.print(differences_table(differences));
  return differences.empty() ? ExitCode::done : ExitCode::no;
}

}  // namespace

Command quota_diff() {
  return {.name = "quota diff",
          .summary = "The GPU limits that differ between two projects",
          .operands = "A B",
          .description =
              "A and B are each a file, a folder or a configured source with one project's quotas. Limits with the same"
              " scope and metric are compared, and those that can block ordinary jobs come first. It exits 1 if any "
              "differ.",
          .examples = {"gpuacct quota diff new-project.yaml old-project.yaml",
                       "gpuacct quota diff quotas.json quotas.json --left vision-lab --right speech-lab --all"},
          .groups = {{"Options",
                      {{"all", "", "Also compare the limits on CPUs, disks and everything else"},
                       {"left", "PROJECT", "The project of A to compare, if it has several"},
                       {"right", "PROJECT", "The project of B to compare, if it has several"}}},
                     filters_named({"product"}),
                     output_options(),
                     hiding({"source"}, without({"context", "kubeconfig", "prometheus", "token-file", "ca-file"},
                                                present_input_options()))},
          .columns = [] { return differences_table({}); },
          .run = run_quota_diff,
          .unused_tables = tables_of_money()};
}

}  // namespace gpuacct::cmd
