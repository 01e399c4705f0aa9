#pragma once

#include <string>
#include <vector>

#include "gpuacct/ledger/ledger.h"
#include "gpuacct/watch/rules.h"

namespace gpuacct {

struct Watch {
  std::vector<WatchRule> rules;
  std::vector<Destination> destinations;
  Filter::Values scope;    ///< The command's filters. Watches with different filters are remembered separately.
  BudgetFindings budgets;  ///< As they were last worked out.
};

/// One round: judges the rules, and sends each destination at most one message, with all that it has not been told.
/// The ledger has what is known and what is still to be sent for each destination. A failed delivery is in `notes`.
void run_watch(const Watch& watch, const Overview& overview, const Terms& terms, Ledger& ledger, Notes& notes);

/// What `run_watch` would send, and where. It changes nothing, and the ledger may be null.
std::string rehearse_watch(const Watch& watch, const Overview& overview, const Terms& terms, Ledger* ledger,
                           Notes& notes);

}  // namespace gpuacct
