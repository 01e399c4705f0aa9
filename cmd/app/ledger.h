#pragma once

#include <string>

#include "app/context.h"
#include "gpuacct/books/books.h"

namespace gpuacct::cmd {

/// --ledger, the configuration's, or the place under $XDG_DATA_HOME.
std::string ledger_path(const Context& context);

/// The command's one connection to the ledger, opened on first use.
Ledger& open_ledger(Context& context, Ledger::Missing missing = Ledger::Missing::refuse);

/// The same for a command about history that has no inputs. If there is no ledger, the Error says what to give instead.
Ledger& ledger_with_history(Context& context);

/// True if history comes from the ledger, because neither files nor sources are named.
bool reads_ledger(const Context& context);

Books open_books(Context& context);

/// Says what has arrived for the closed months in `period` and is still to be billed. The caller holds a Transaction.
void note_late_data(Context& context, Interval period);

}  // namespace gpuacct::cmd
