#include "app/findings.h"

#include <algorithm>

#include "app/invoices.h"
#include "app/ledger.h"
#include "gpuacct/books/balances.h"
#include "gpuacct/system/files.h"
#include "gpuacct/system/terminal.h"

namespace gpuacct::cmd {

std::vector<Option> leftover_options() {
  return {
      {"max-age", "DURATION", "A workload is a leftover once it has held GPUs this long, as 14d; by default max_age"},
      {"max-stopped", "DURATION",
       "A VM is a leftover once it has been stopped this long; by default max_stopped, or 7d"}};
}

Option idle_for_option() {
  return {"idle-for", "DURATION", "Report workloads that have been idle this long; by default 24h, and 0 for never"};
}

Interval readings_needed(const CheckOptions& options) {
  return {options.idle_for ? options.now - *options.idle_for - hour : options.now, options.now};
}

bool has_only_budgets(const Context& context) {
  return !context.config.accounts.budgets.empty() && reads_ledger(context) && context.config.sources.empty() &&
         !stdin_has_data();
}

BudgetFindings check_budgets(const Context& context, Notes& notes) {
  const Filter::Values& only = context.filter.values();
  if (!only.clusters.empty() || !only.products.empty() || !only.nodes.empty()) return {};
  if (context.config.accounts.budgets.empty()) return {.are_all = true};
  const bool has_ledger = file_exists(ledger_path(context));
  const auto pass_over = [&] {
    notes.warn({"budgets-not-checked"},
               "the budgets are not checked: there is no ledger at {}; 'gpuacct collect' makes one",
               ledger_path(context));
    return BudgetFindings();
  };
  if (!has_ledger && (context.args.operands.empty() || stream_among_inputs(context.args))) return pass_over();
  Context own = context;
  own.config.accounts.credits.clear();  // A budget counts what is owed before credits.
  own.now = context.clock();
  Notes of_balances;
  std::vector<Balance> balances;
  try {
    const Interval month = own.terms().zone.month_of(own.now);
    if (has_ledger) {
      Ledger& ledger = open_ledger(own);
      const Transaction one_state(ledger, Transaction::Kind::read);
      Books books(ledger, own.config);
      balances = balances_of(books, own.config, month, own.now, of_balances);
    } else {
      balances = balances_of(reader_of(own), own.config, month, own.now, of_balances);
    }
  } catch (const Error& error) {
    if (!has_ledger) return pass_over();
    of_balances.incomplete({"budgets-not-checked"}, "{}", error.what());
  }
  if (of_balances.is_incomplete())
    notes.incomplete({"budgets-not-checked"}, "the budgets could not be checked in full: {}",
                     of_balances.why_incomplete());
  std::erase_if(balances, [&](const Balance& row) {
    const auto is_kept = [&](const auto& user) { return std::ranges::count(only.projects, user.first.str()) > 0; };
    return !only.projects.empty() && std::ranges::none_of(row.users, is_kept);
  });
  return {budget_findings(balances, own.terms().zone), !of_balances.is_incomplete()};
}

CheckOptions check_options(const Context& context) {
  const auto given = context.args.get("max-age", parse_duration);
  const Seconds idle_for = context.args.get("idle-for", parse_duration).value_or(day);
  return {.now = context.now,
          .max_age = given ? given : context.config.max_age,
          .max_stopped = context.args.get("max-stopped", parse_duration).value_or(context.config.max_stopped),
          .idle_for = idle_for > 0 ? std::optional(idle_for) : std::nullopt};
}

}  // namespace gpuacct::cmd
