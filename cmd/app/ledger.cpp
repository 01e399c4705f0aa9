#include "app/ledger.h"

#include <algorithm>

#include "app/history.h"
#include "app/options.h"
#include "gpuacct/system/files.h"
#include "gpuacct/system/terminal.h"

namespace gpuacct::cmd {

std::string ledger_path(const Context& context) {
  if (const auto named = context.args.text("ledger")) return *named;
  if (context.config.ledger) return *context.config.ledger;
  return environment("XDG_DATA_HOME").value_or(environment("HOME").value_or(".") + "/.local/share") +
         "/gpuacct/ledger.db";
}

Ledger& open_ledger(Context& context, LedgerUse use, Ledger::Missing missing) {
  if (!context.ledger) {
    auto ledger = std::make_shared<Ledger>(ledger_path(context), missing);
    context.protect(ledger_path(context));
    upgrade(*ledger, use, context.config);
    context.ledger = std::move(ledger);
  }
  return *context.ledger;
}

Ledger& ledger_with_history(Context& context, LedgerUse use) {
  if (!context.ledger && !file_exists(ledger_path(context))) {
    fail("nothing to read: there is no ledger at {}; run 'gpuacct collect', or give {} (- is standard input)",
         ledger_path(context), history_advice());
  }
  return open_ledger(context, use);
}

bool reads_ledger(const Context& context) {
  return context.args.operands.empty() &&
         std::ranges::none_of(source_option_names(), [&](std::string_view name) { return context.args.has(name); });
}

Signature signature_of(const Context& context) {
  return {context.now, user_name(), context.args.text("reason").value_or("")};
}

}  // namespace gpuacct::cmd
