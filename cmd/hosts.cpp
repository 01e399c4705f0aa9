#include "gpuacct/reports/hosts.h"

#include <algorithm>

#include "app/findings.h"
#include "app/inputs.h"
#include "app/options.h"
#include "gpuacct/base/hostlist.h"

namespace gpuacct::cmd {
namespace {

ExitCode show(Context& context) {
  const HostTable& table = context.terms().hosts;
  if (table.entries().empty())
    context.notes.note(
        "the hostname table is empty; name one with --hosts-file, or write one with 'gpuacct hosts learn'");
  const auto at =
      context.args.get("at", [&](const std::string& text) { return parse_instant(text, context.terms().zone); });
  if (context.args.operands.empty()) {
    std::vector<HostEntry> entries = list_hosts(table, context.filter);
    std::erase_if(entries, [&](const HostEntry& entry) { return at && !entry.when.contains(*at); });
    context.print(hosts_table(entries));
    return ExitCode::done;
  }
  if (context.args.all("cluster").size() > 1) fail("--cluster: a host is in one cluster; name one");
  std::vector<std::string> hosts;
  for (const std::string& list : context.args.operands)
    std::ranges::move(expand_hostlist(list), std::back_inserter(hosts));
  const auto matches =
      match_hosts(table, hosts, Symbol(context.args.text("cluster").value_or("")), at.value_or(context.now));
  context.print(matches_table(matches));
  return all_matched(matches) ? ExitCode::done : ExitCode::no;
}

ExitCode learn(Context& context) {
  const std::vector<Cluster> clusters = read_present(context, {Topic::nodes});
  const std::vector<HostEntry> entries = learn_hosts(clusters, context.now, context.filter, context.notes);
  wants_prose(context) ? context.write(learned_yaml(entries)) : context.print(learned_table(entries));
  return ExitCode::done;
}

}  // namespace

Command hosts() {
  return {
      .name = "hosts",
      .summary = "The hostname table, or what it says of some hosts",
      .operands = "[HOST...]",
      .description =
          "Without a host, the table's entries. With hosts or hostlists, every entry whose pattern fits, whether it "
          "applies at that time, and why; it exits 1 if a host has none that does.",
      .examples = {"gpuacct hosts", "gpuacct hosts wrk-97 --at 2025-10-14",
                   "gpuacct hosts 'wrk-[88-109]' --cluster prod"},
      .groups = {{"Options", {{"at", "DATE", "As of this date or time; for a host, by default now"}}},
                 filters_named({"cluster", "product"}),
                 output_options(),
                 input_options()},
      .columns = [] { return matches_table({}); },
      .run = show};
}

Command hosts_learn() {
  return {
      .name = "hosts learn",
      .summary = "Write a hostname table from the nodes that name their product",
      .description =
          "Prints a table, as YAML unless -o says otherwise, with hosts that are alike compressed into ranges. A range "
          "never takes in a host that was not seen with its product, even between two that were.",
      .examples = {"oc get nodes -o json | gpuacct hosts learn --output-file hosts.yaml",
                   "scontrol show node | gpuacct hosts learn -o csv"},
      .groups = {filters_named({"cluster", "product", "node"}), output_options(), input_options()},
      .columns = [] { return learned_table({}); },
      .run = learn};
}

}  // namespace gpuacct::cmd
