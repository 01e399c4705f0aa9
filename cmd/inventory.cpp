#include "gpuacct/reports/inventory.h"

#include <algorithm>
#include <set>

#include "app/filter_gaps.h"
#include "app/inputs.h"
#include "app/need.h"
#include "app/options.h"
#include "gpuacct/audit/audit.h"
#include "gpuacct/quotas/placing.h"
#include "gpuacct/views/metrics.h"

namespace gpuacct::cmd {
namespace {

bool wants_metrics(const Arguments& args) {
  if (args.has("output") ? args.text("output") != "prometheus"
                         : !args.text("output-file").value_or("").ends_with(".prom"))
    return false;
  for (const char* const name : {"by", "free", "need", "columns", "sort"}) {
    if (args.has(name)) fail("--{} does not go with -o prometheus, which has a series for each node and product", name);
  }
  return true;
}

/// A node can be in several partitions, so --by partition would also show rows for those that --partition did not name.
void keep_partitions(const std::vector<std::string>& names, Table& table) {
  if (names.empty()) return;
  const std::size_t column = table.index_of("partition");
  std::erase_if(table.rows, [&](const std::vector<Cell>& row) {
    return std::ranges::none_of(names, [&](const std::string& name) { return row[column] == Cell(name); });
  });
}

/// Audits only the nodes that --partition and -l keep, since the others do not affect the result.
Audit audit_of_kept_nodes(const Context& context, const std::vector<Cluster>& clusters) {
  Filter filter = context.filter;
  std::set<std::pair<Symbol, Symbol>> left_out;
  for (const Cluster& cluster : clusters) {
    for (const Node& node : cluster.snapshot.nodes) {
      if (!filter.keeps_labels(node.labels) || !filter.keeps_partitions(node.partitions))
        left_out.emplace(cluster.name, node.name);
    }
  }
  Audit audit = audit_counts(clusters, context.terms(), context.now, context.filter);
  std::erase_if(audit,
                [&](const AuditRow& row) { return !row.nodes.empty() && left_out.contains({row.cluster, row.nodes}); });
  return audit;
}

ExitCode run_inventory(Context& context) {
  const bool as_metrics = wants_metrics(context.args);
  const std::optional<Need> need = need_in(context.args);
  const std::vector<Cluster> clusters =
      read_present(context, {.main = Topic::nodes, .also = {Topic::holdings}, .is_audited = true});
  report_audit(audit_of_kept_nodes(context, clusters), context.notes);
  report_filter_gaps(context, clusters, Topic::nodes);
  const auto stocks = take_inventory(clusters, context.terms().hosts, context.now, context.filter, context.notes);
  if (as_metrics) {
    context.hush();
    context.write(inventory_metrics(stocks, context.now, !context.notes.is_incomplete()));
    return ExitCode::done;
  }
  const Placing placing = need ? place(*need, stocks, context.terms().zone, context.notes) : Placing();
  const std::vector<std::string> by = context.args.all("by");
  Table table = need ? placing_table(placing, by) : inventory_table(stocks, by, context.args.has("free"));
  if (std::ranges::count(by, "partition") > 0) keep_partitions(context.args.all("partition"), table);
  context.print(std::move(table));
  return placing.is_refused ? ExitCode::no : ExitCode::done;
}

}  // namespace

Command inventory() {
  return {
      .name = "inventory",
      .summary = "Which GPUs exist, and which are free",
      .description =
          "A row for each node and product. Counts are physical cards, so a MIG slice or a time-sliced replica "
          "counts as a fraction of one. If a node does not name its product, it is taken from the hostname table. "
          "--project shows only the nodes on which that project holds GPUs. With --need, it exits 1 if the job fits"
          " on no node, and says what comes nearest.",
      .examples = {"oc get nodes,pods -A -o json | gpuacct inventory",
                   "scontrol -a -d show node | gpuacct inventory -o json | jq 'map(.free) | add'",
                   "gpuacct inventory --by product --free prod=nodes-and-pods.json hpc=nodes.txt",
                   "gpuacct inventory --source slurm --need h100:8 --cpus 64"},
      .groups = {adding({"Options",
                         {{"by", "KEYS", "Group the rows by these keys", inventory_groups(), Option::Takes::list},
                          {"free", "", "Leave out the rows that have nothing free"}}},
                        need_options(
                            "Only the nodes where a job with these GPUs could start now: h100:8, 1g.5gb:1 or just 2")),
                 adding(filters_with_labels(
                            "Only the nodes with these labels, as for kubectl: 'pool=train,zone in (a,b)'"),
                        {partition_option()}),
                 output_options(usual_format, "prometheus"), present_input_options()},
      .columns = [] { return inventory_table({}); },
      .other_columns = {{"--by", [] { return inventory_table({}, inventory_groups()); }},
                        {"--need", [] { return placing_table({}); }}},
      .run = run_inventory,
      .unused_tables = tables_of_money({"projects"})};
}

}  // namespace gpuacct::cmd
