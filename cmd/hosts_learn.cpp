#include "app/inputs.h"
#include "app/options.h"
#include "gpuacct/reports/hosts.h"

namespace gpuacct::cmd {
namespace {

ExitCode run_hosts_learn(Context& context) {
  const std::vector<Cluster> clusters = read_present(context, {.main = Topic::nodes});
  const std::vector<HostEntry> entries = learn_hosts(clusters, context.now, context.filter, context.notes);
  const bool named_yaml = context.args.text("output") == "yaml";
  const bool is_yaml = context.style().format == Format::yaml;
  if (named_yaml) {
    context.args.options.erase("output");
    context.warn_of_row_options("output yaml");
  }
  is_yaml || context.wants_prose() ? context.write(learned_yaml(entries)) : context.print(learned_table(entries));
  return ExitCode::done;
}

}  // namespace

Command hosts_learn() {
  return {
      .name = "hosts learn",
      .summary = "Write a hostname table from the nodes that name their product",
      .description =
          "Prints a table, as YAML unless -o says otherwise, with hosts that are alike compressed into ranges. A range "
          "never takes in a host that was not seen with its product, even between two that were.",
      .examples = {"oc get nodes -o json | gpuacct hosts learn --output-file hosts.yaml",
                   "scontrol show node | gpuacct hosts learn -o csv"},
      .groups = {filters_named({"cluster", "product", "node"}),
                 output_options("By default YAML, or what the output file's name ends in"), present_input_options()},
      .columns = [] { return learned_table({}); },
      .run = run_hosts_learn,
      .unused_tables = tables_of_money({"projects"}),
      .unwanted_notes = {"one-namespace-only"}};
}

}  // namespace gpuacct::cmd
