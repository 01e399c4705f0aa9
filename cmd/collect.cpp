#include <unistd.h>

#include <algorithm>

#include "app/history.h"
#include "app/inputs.h"
#include "app/ledger.h"
#include "app/options.h"
#include "app/sources.h"
#include "gpuacct/reports/collection.h"
#include "gpuacct/system/progress.h"
#include "gpuacct/system/terminal.h"

namespace gpuacct::cmd {
namespace {

/// --from alone runs until now.
std::optional<Interval> stated_period(const Context& context) {
  const Arguments& args = context.args;
  if (args.has("month") || args.has("until")) return period_of(context);
  return args.get("from", [&](const std::string& text) {
    return Interval{parse_instant(text, context.terms().zone), context.now};
  });
}

void show_status(Context& context) {
  std::vector<Coverage> clusters = load_coverage(open_ledger(context), context.terms());
  for (const Source& source : context.config.sources) {
    if (std::ranges::count(clusters, source.name, &Coverage::cluster) == 0)
      clusters.push_back({source.name, source.platform});
  }
  std::erase_if(clusters, [&](const Coverage& coverage) { return !context.filter.keeps_cluster(coverage.cluster); });
  context.print(coverage_table(clusters, stated_period(context), context.terms().zone, context.now));
}

void gather(Context& context) {
  for (const char* filter : {"project", "product", "node"}) {
    if (context.args.has(filter))
      fail("collect cannot go with --{}: the ledger would take a part for the whole", filter);
  }
  const std::vector<Input> files = inputs_at(context, context.args.operands);
  if (!files.empty() && context.args.has("cluster"))
    fail("--cluster picks among sources; name the cluster of a file as CLUSTER=PATH");
  std::vector<Source> sources = chosen_sources(context);
  if (files.empty() && sources.empty()) sources = configured_sources(context);
  if (files.empty() && sources.empty()) {
    fail(
        "nothing to collect; list 'sources' in the configuration, add --source slurm or --prometheus URL, or give "
        "files");
  }
  std::erase_if(sources, [&](const Source& source) { return !context.filter.keeps_cluster(Symbol(source.label())); });
  ReadOptions options = read_options(context);
  options.stated_period = stated_period(context);
  // What is stored under a wrong name stays wrong, so here a file must say which of several sources it is from.
  for (const Source& source : context.config.sources) options.known_clusters[source.platform].insert(source.name.str());

  Collector collector(open_ledger(context, Ledger::Missing::create), context.terms(), all_readers(), options);
  {
    Progress progress("days of history");
    collector.progress = [&](Seconds done, Seconds all) {
      progress.update(static_cast<std::size_t>(done / day), static_cast<std::size_t>(all / day));
    };
    if (!files.empty()) collector.collect_files(files, context.notes);
    collector.collect_sources(sources, options.stated_period, context.notes);
  }
  // Cron mails whatever is printed.
  if (is_terminal(STDOUT_FILENO) || context.args.has("output") || context.args.has("output-file")) {
    context.print(collected_table(collector.collected()));
  }
}

ExitCode run(Context& context) {
  context.args.has("status") ? show_status(context) : gather(context);
  return ExitCode::done;
}

}  // namespace

Command collect() {
  return {.name = "collect",
          .summary = "Add history to the ledger",
          .description =
              "Takes the inputs, or else asks the configured sources: each from where it stopped, for the last two "
              "days again, "
              "and for its recent gaps. A source without history gives a snapshot. Collecting anything twice changes "
              "nothing. "
              "It prints a summary only on a terminal or with -o, and exits 3 if a source failed.",
          .examples = {"gpuacct collect", "gpuacct collect --prometheus https://thanos.example.edu --month last",
                       "gpuacct collect --month 2025-10 metrics/ hpc=sacct.txt", "gpuacct collect --status"},
          .groups = with_common_options(
              {{"Options", {{"status", "", "Collect nothing; show the coverage of each cluster and day"}}},
               period_options()}),
          .columns = [] { return coverage_table({}, {}, {}, {}); },
          .run = run};
}

}  // namespace gpuacct::cmd
