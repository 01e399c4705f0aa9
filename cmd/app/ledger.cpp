#include "app/ledger.h"

#include "app/history.h"
#include "app/tables.h"
#include "gpuacct/system/files.h"
#include "gpuacct/system/terminal.h"

namespace gpuacct::cmd {

std::string ledger_path(const Context& context) {
  if (const auto named = context.args.text("ledger")) return *named;
  return environment("XDG_DATA_HOME").value_or(environment("HOME").value_or(".") + "/.local/share") +
         "/gpuacct/ledger.db";
}

Ledger& open_ledger(Context& context, Ledger::Missing missing) {
  if (!context.ledger) {
    context.ledger = std::make_shared<Ledger>(ledger_path(context), missing);
    context.protect(ledger_path(context));
  }
  return *context.ledger;
}

Ledger& ledger_with_history(Context& context) {
  if (!context.ledger && !file_exists(ledger_path(context))) {
    fail("nothing to read: there is no ledger at {}; run 'gpuacct collect', or give {} (- is standard input)",
         ledger_path(context), history_advice());
  }
  return open_ledger(context);
}

bool reads_ledger(const Context& context) {
  return context.args.operands.empty() && !context.args.has("source") && !context.args.has("prometheus");
}

Books open_books(Context& context) {
  return {open_ledger(context), context.config, [](Config& config, std::vector<Cluster>& clusters, Interval period) {
            Notes notes;
            apply_site_tables(config, clusters, {Topic::history}, period, notes);
            // Without ColdFront's names for the projects, every line of the month would seem to have changed.
            if (notes.is_incomplete()) fail("{}", notes.why_incomplete());
          }};
}

}  // namespace gpuacct::cmd
