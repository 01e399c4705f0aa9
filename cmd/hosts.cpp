#include "gpuacct/reports/hosts.h"

#include <algorithm>

#include "app/context.h"
#include "app/options.h"
#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "gpuacct/system/files.h"

namespace gpuacct::cmd {
namespace {

/// Without this check, a file's name or a mistyped `learn` would be reported as a host that is not in the table.
void refuse_typos(const std::vector<HostMatch>& matches) {
  for (const HostMatch& match : matches) {
    if (match.entry == nullptr && (nearest(match.host, {"learn"}) || file_exists(match.host)))
      fail("hosts takes names of hosts, and the table has no {}; did you mean 'hosts learn'?", quote(match.host));
  }
}

ExitCode run_hosts(Context& context) {
  const HostTable& table = context.terms().hosts;
  if (table.entries().empty())
    context.notes.note(
        {"empty-host-table"},
        "the hostname table is empty; name one with --hosts-file, or write one with 'gpuacct hosts learn'");
  const auto at = context.instant("at");
  if (context.args.operands.empty()) {
    std::vector<HostEntry> entries = list_hosts(table, context.filter);
    std::erase_if(entries, [&](const HostEntry& entry) { return at && !entry.when.contains(*at); });
    context.print(hosts_table(entries));
    return ExitCode::done;
  }
  if (context.args.all("cluster").size() > 1) fail("--cluster: a host is in one cluster; name one");
  std::vector<std::string> hosts;
  for (const std::string& list : context.args.operands)
    std::ranges::move(expand_hostlist(from_shell_ranges(list)), std::back_inserter(hosts));
  const auto matches =
      match_hosts(table, hosts, Symbol(context.args.text("cluster").value_or("")), at.value_or(context.now));
  refuse_typos(matches);
  context.print(matches_table(matches));
  return all_matched(matches) ? ExitCode::done : ExitCode::no;
}

}  // namespace

Command hosts() {
  return {.name = "hosts",
          .summary = "Show the hostname table, or look up hosts in it",
          .operands = "[HOST...]",
          .description =
              "The hostname table says which GPUs a host has, for nodes whose labels do not. Without a HOST, this "
              "prints the table. With hosts or host lists, it prints every entry whose pattern matches, whether that "
              "entry applies at the time, and why. It exits 1 if no entry applies to one of the hosts.",
          .examples = {"gpuacct hosts", "gpuacct hosts wrk-97 --at 2025-10-14",
                       "gpuacct hosts 'wrk-[88-109]' --cluster prod"},
          .groups = {{"Options", {{"at", "DATE", "Use the table as of this date or time; for a HOST, by default now"}}},
                     filters_named({"cluster", "product"}),
                     output_options(),
                     config_options()},
          .columns = [] { return matches_table({}); },
          .run = run_hosts,
          .unused_tables = tables_of_money({"projects"})};
}

}  // namespace gpuacct::cmd
