#pragma once

#include <string>

#include "app/context.h"
#include "gpuacct/ledger/books.h"

namespace gpuacct::cmd {

/// --ledger, or the place under $XDG_DATA_HOME.
std::string ledger_path(const Context& context);

/// The command's one connection to the ledger, opened on first use.
Ledger& open_ledger(Context& context, Ledger::Missing missing = Ledger::Missing::refuse);

/// The same for a command about history that has no inputs. If there is no ledger, the Error says what to give instead.
Ledger& ledger_with_history(Context& context);

/// True if history comes from the ledger, because neither files nor sources are named.
bool reads_ledger(const Context& context);

Books open_books(Context& context);

}  // namespace gpuacct::cmd
