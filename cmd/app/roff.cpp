#include "app/roff.h"

#include <algorithm>

#include "app/help.h"
#include "app/options.h"
#include "gpuacct/base/text.h"
#include "gpuacct/readers/reader.h"

namespace gpuacct::cmd {
namespace {

constexpr std::string_view closing = R"(.SH CONFIGURATION
A YAML file. An unknown key is an error. The manual's configuration.md has every key, with examples.
.TP
.BR currency ", " timezone ", " round_hours ", " issuer
How invoices are made: the currency, where days and months begin, how hours are rounded, and who issues them.
.TP
.BR hosts ", " rates ", " outages ", " projects
The tables, each inline or the path of a YAML, JSON or CSV file: what each host has, what an hour costs, time that is
not billed, and who pays.
.TP
.B sources
The clusters to ask when a command is given no input.
.TP
.BR ledger ", " input_timezone
Where the ledger is, and the time zone of input times without one.
.TP
.BR gap_tolerance ", " accepted_gaps
The gaps in history that do not make an invoice incomplete.
.TP
.BR aliases ", " stopped_vms ", " coldfront
What a cloud's names for its GPUs mean, what stopped VMs pay, and where the allocations are.
.TP
.BR max_age ", " max_stopped
How long a workload may hold GPUs, or a VM stay stopped, before it counts as a leftover.
.TP
.BR watch ", " notify
The rules of \(aqgpuacct watch\(aq, and where its messages go.
.SH ENVIRONMENT
.TP
.B GPUACCT_CONFIG
The configuration, unless \-\-config names one.
.TP
.BR XDG_CONFIG_HOME ", " XDG_DATA_HOME
The folders to use instead of \(ti/.config and \(ti/.local/share below.
.SH FILES
.TP
.IR \(ti/.config/gpuacct/config.yaml ", " /etc/gpuacct/config.yaml
The configuration; the first that exists is read. Counting GPUs needs none.
.TP
.I \(ti/.local/share/gpuacct/ledger.db
The ledger.
.SH SEE ALSO
The manual and the examples, in /usr/share/doc/gpuacct or /usr/local/share/doc/gpuacct.
)";

/// One line of text that roff prints as it is, so that a command can be copied from the page.
std::string line(std::string_view text) {
  std::string escaped(text);
  for (const auto& [from, to] :
       {std::pair{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}, {"~", "\\(ti"}, {"^", "\\(ha"}})
    escaped = replace_all(escaped, from, to);
  return (escaped.starts_with('.') ? "\\&" : "") + escaped + "\n";
}

std::string entry(std::string_view term, std::string_view text) { return ".TP\n.B\n" + line(term) + line(text); }

/// A long list, such as sacct's columns, may be broken after any of its commas.
std::string example(std::string_view text) { return ".RS 2\n" + replace_all(line(text), ",", ",\\:") + ".RE\n"; }

std::string describe(const Command& command, const std::vector<OptionGroup>& common) {
  const auto is_common = [&](const Option& option) {
    const auto is_it = [&](const Option& other) { return other.name == option.name && other.help == option.help; };
    return std::ranges::any_of(common, [&](const auto& group) { return std::ranges::any_of(group.options, is_it); });
  };
  std::string text = fmt::format(".SS\n{}{}.PP\n{}.PP\n", line(usage_of(command)),
                                 line(fmt::format("{}.", command.summary)), line(command.description));
  for (const std::string_view each : command.examples) text += example(each);
  std::vector<std::string> shared;
  for (const Option* option : shown_options(command)) {
    if (is_common(*option)) {
      shared.push_back(fmt::format("--{}", option->name));
    } else {
      text += entry(spelling_of(*option), meaning_of(*option));
    }
  }
  if (!shared.empty()) text += ".PP\n" + line(fmt::format("Common options: {}.", join(shared, ", ")));
  for (const ColumnGroup& group : columns_of(command)) {
    text += ".PP\n" + line(group.title + ":") + ".RS 2\n.PD 0\n";
    for (const Column& column : group.columns) text += ".TP 22\n.I\n" + line(column.name) + line(column.help);
    text += ".PD\n.RE\n";
  }
  return text;
}

}  // namespace

std::string man_page() {
  std::string text = ".TH GPUACCT 1 \"\" \"gpuacct " GPUACCT_VERSION
                     "\" \"User Commands\"\n.nh\n.ad l\n.SH NAME\ngpuacct \\- GPU inventory and billing\n"
                     ".SH SYNOPSIS\n.B gpuacct\nCOMMAND [OPTION...] [INPUT...]\n";
  text += fmt::format(".SH DESCRIPTION\n{}.PP\n{}.PP\n{}.PP\n", line(about_program), line(about_clients),
                      line(about_inputs));
  for (const Reader& reader : all_readers()) {
    for (const Recipe& recipe : reader.recipes) text += example(recipe.command);
  }
  const std::vector<OptionGroup> common = with_common_options({period_options()});
  text += ".SH COMMANDS\n";
  for (const Command& command : all_commands()) text += describe(command, common);
  text += ".SH COMMON OPTIONS\n" + entry("-h, --help", "A command's options and columns") +
          entry("--version", "The version");
  for (const OptionGroup& group : common) {
    text += ".SS\n" + line(group.title);
    for (const Option& option : group.options) text += entry(spelling_of(option), meaning_of(option));
  }
  return fmt::format("{}.SH EXIT STATUS\n{}{}", text, line(about_exit_status), closing);
}

}  // namespace gpuacct::cmd
