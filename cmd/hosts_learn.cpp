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
  return {.name = "hosts learn",
          .summary = "Write a hostname table from the nodes' present labels",
          .description =
              "Prints a hostname table for the nodes that name their GPU product, as YAML unless -o says otherwise. "
              "Hosts with the same GPUs are joined into ranges such as wrk-[91-101]. A range includes only hosts that "
              "were seen with that product.",
          .examples = {"oc get nodes -o json | gpuacct hosts learn --output-file hosts.yaml",
                       "scontrol show node | gpuacct hosts learn -o csv"},
          .groups = {filters_named({"cluster", "product", "node"}),
                     output_options("The format; by default YAML, or as the extension of --output-file"),
                     present_input_options()},
          .columns = [] { return learned_table({}); },
          .run = run_hosts_learn,
          .unused_tables = tables_of_money({"projects"}),
          .unwanted_notes = {"one-namespace-only"}};
}

}  // namespace gpuacct::cmd
