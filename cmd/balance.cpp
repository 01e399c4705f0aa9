#include "gpuacct/reports/balance.h"

#include <algorithm>

#include "app/history.h"
#include "app/invoices.h"
#include "app/ledger.h"
#include "app/options.h"
#include "gpuacct/books/balances.h"

namespace gpuacct::cmd {
namespace {

std::vector<Balance> read_balances(Context& context, Interval month) {
  if (!reads_ledger(context)) return balances_of(reader_of(context), context.config, month, context.now, context.notes);
  Ledger& ledger = ledger_with_history(context);
  const Transaction one_state(ledger, Transaction::Kind::read);
  Books books(ledger, context.config);
  return balances_of(books, context.config, month, context.now, context.notes);
}

ExitCode run_balance(Context& context) {
  const Interval month =
      within("--month", [&] { return month_named(context, context.args.text("month").value_or("current")); });
  std::vector<Balance> balances = read_balances(context, month);
  if (balances.empty())
    context.notes.note({"no-credits-or-budgets"}, "the configuration has no 'credits' and no 'budgets'");
  std::vector<Payer> payers;
  std::erase_if(balances, [&](const Balance& row) {
    bool is_kept = false;
    for (const auto& [project, payer] : row.users) {
      payers.push_back(payer);
      is_kept = (context.filter.keeps_project(project) && keeps_payer(context.args, payer)) || is_kept;
    }
    return !is_kept;
  });
  report_unseen_payers(context, payers);
  context.print(balance_table(balances));
  return ExitCode::done;
}

}  // namespace

Command balance() {
  return {.name = "balance",
          .summary = "What is left of each credit and budget",
          .description =
              "A row for each credit and budget. One that gives each PI or project its own amount has a row for each of"
              " them. The current month counts as far as its history has been collected. The forecast assumes that "
              "usage goes on at this month's average pace, and that fees, refunds and adjustments do not recur.",
          .examples = {"gpuacct balance", "gpuacct balance --month 2025-10 --pi lead@example.edu -o json"},
          .groups = {{"Options", {{"month", "MONTH", "The month, as 2025-10, last or current; by default current"}}},
                     adding(filters_named({"project"}), payer_options()),
                     output_options(),
                     money_input_options()},
          .columns = [] { return balance_table({}); },
          .run = run_balance};
}

}  // namespace gpuacct::cmd
