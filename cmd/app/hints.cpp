#include "app/hints.h"

#include <unistd.h>

#include <algorithm>

#include "app/history.h"
#include "app/ledger.h"
#include "gpuacct/base/text.h"
#include "gpuacct/system/terminal.h"

namespace gpuacct::cmd {
namespace {

/// Cron and ssh give every command an empty pipe. So an empty pipe gets the hint only at a terminal, where the command
/// that feeds it may just be slow.
void hint_at_pipe(Context& context) {
  const PipeState pipe = pipe_on_stdin();
  if (pipe == PipeState::none || (pipe == PipeState::empty && !is_terminal(STDERR_FILENO))) return;
  context.notes.note({"pipe-not-read"}, "the pipe was not read; add - to read it");
}

/// ` with --project a,b --free`.
std::string filters_in(const Arguments& args) {
  std::string text;
  for (const char* const name : {"cluster", "project", "product", "node", "selector", "user", "partition", "need"}) {
    if (args.has(name)) text += fmt::format(" --{} {}", name, join(args.all(name), ","));
  }
  for (const char* const name : {"free", "waiting", "idle"}) {
    if (args.has(name)) text += fmt::format(" --{}", name);
  }
  return text.empty() ? "" : ", with" + text;
}

void explain_empty_result(Context& context) {
  std::vector<std::string> places = context.looked_at;
  if (places.empty() && context.ledger) places.push_back("the ledger " + ledger_path(context));
  const auto explains = [](const Notes::Entry& note) {
    return note.code == "no-gpu-limits" || note.code == "quota-diff-summary" || note.code == "empty-input";
  };
  if (places.empty() || std::ranges::any_of(context.notes.entries(), explains)) return;
  const bool has_period = context.args.has("month") || context.args.has("from");
  context.notes.note({"empty-result"}, "there is nothing to show; looked at {}{}{}", abridged(places),
                     has_period ? ", from " + to_string(period_of(context)) : "", filters_in(context.args));
}

}  // namespace

void add_hints(const Command& command, Context& context) {
  if (context.ledger && contains(command.operands, "INPUT") && reads_ledger(context)) hint_at_pipe(context);
  if (context.showed_nothing() && is_terminal(STDERR_FILENO)) explain_empty_result(context);
}

}  // namespace gpuacct::cmd
