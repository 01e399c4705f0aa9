#include "gpuacct/reports/inventory.h"

#include "app/inputs.h"
#include "app/options.h"
#include "gpuacct/audit/audit.h"
#include "gpuacct/views/metrics.h"

namespace gpuacct::cmd {
namespace {

bool wants_metrics(const Arguments& args) {
  if (args.has("output") ? args.text("output") != "prometheus"
                         : !args.text("output-file").value_or("").ends_with(".prom"))
    return false;
  for (const char* const name : {"by", "free", "columns", "sort"}) {
    if (args.has(name)) fail("--{} does not go with -o prometheus, which has a series for each node and product", name);
  }
  return true;
}

ExitCode run(Context& context) {
  const bool as_metrics = wants_metrics(context.args);
  const std::vector<Cluster> clusters =
      read_present(context, {.main = Topic::nodes, .also = {Topic::holdings}, .is_audited = true});
  report_audit(audit_counts(clusters, context.terms(), context.now, context.filter), context.notes);
  const auto stocks = take_inventory(clusters, context.terms().hosts, context.now, context.filter, context.notes);
  if (as_metrics) {
    context.hush();
    context.write(inventory_metrics(stocks, context.now, !context.notes.is_incomplete()));
  } else {
    context.print(inventory_table(stocks, context.args.all("by"), context.args.has("free")));
  }
  return ExitCode::done;
}

}  // namespace

Command inventory() {
  return {
      .name = "inventory",
      .summary = "What exists and what is free",
      .description =
          "A row for each node and product. Counts are physical cards: a slice or a replica is a share of a card, "
          "never a card. Where a node does not name its product, the hostname table does. --project keeps the nodes "
          "on which a project holds GPUs.",
      .examples = {"oc get nodes,pods -A -o json | gpuacct inventory",
                   "scontrol -a -d show node | gpuacct inventory -o json | jq 'map(.free) | add'",
                   "gpuacct inventory --by product --free prod=nodes-and-pods.json hpc=nodes.txt"},
      .groups = {{"Options",
                  {{"by", "KEYS", "Add up the rows by these", inventory_groups(), Option::Takes::list},
                   {"free", "", "Leave out the rows that have nothing free"}}},
                 filter_options(),
                 output_options(usual_format, "prometheus"),
                 present_input_options()},
      .columns = [] { return inventory_table({}); },
      .other_columns = {{"--by", [] { return inventory_table({}, inventory_groups()); }}},
      .run = run};
}

}  // namespace gpuacct::cmd
