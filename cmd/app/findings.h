#pragma once

#include "app/context.h"
#include "gpuacct/checks/checks.h"
#include "gpuacct/watch/rules.h"

/// What the commands that look for trouble share.
namespace gpuacct::cmd {

/// --max-age and --max-stopped.
std::vector<Option> leftover_options();
Option idle_for_option();
/// From the configuration and those options.
CheckOptions check_options(const Context& context);
/// True for a site that only bills: it has budgets to check, and no source of its present state.
bool has_only_budgets(const Context& context);
/// The findings on this month's budgets, from the ledger or, without one, from the history in the inputs. There are
/// none if --cluster, --product or --node is given.
BudgetFindings check_budgets(const Context& context, Notes& notes);
/// The time whose readings a live source is asked for; empty if none are needed.
Interval readings_needed(const CheckOptions& options);

}  // namespace gpuacct::cmd
