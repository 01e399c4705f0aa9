#pragma once

#include <string>

#include "app/context.h"
#include "gpuacct/ledger/events.h"
#include "gpuacct/migration/upgrade.h"

namespace gpuacct::cmd {

/// --ledger, the configuration's, or the place under $XDG_DATA_HOME.
std::string ledger_path(const Context& context);

/// The command's one connection to the ledger, opened on first use, and in the present format.
Ledger& open_ledger(Context& context, LedgerUse use = LedgerUse::read,
                    Ledger::Missing missing = Ledger::Missing::refuse);

/// The same for a command about history that has no inputs. If there is no ledger, the Error says what to give instead.
Ledger& ledger_with_history(Context& context, LedgerUse use = LedgerUse::read);

/// True if history comes from the ledger, because neither files nor sources are named.
bool reads_ledger(const Context& context);

/// The user, the time and --reason, which the ledger records with each change.
Signature signature_of(const Context& context);

}  // namespace gpuacct::cmd
