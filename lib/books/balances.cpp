#include "gpuacct/books/balances.h"

#include <algorithm>

#include "gpuacct/base/error.h"
#include "month_sources.h"

namespace gpuacct {
namespace {

/// A closed month has the tables that it was closed with, and the budgets that have been added since.
AccountTables tables_for(Books& books, const Closing& closing, const Config& config) {
  AccountTables tables = books.frozen_config(closing).accounts;
  for (const Budget& budget : config.accounts.budgets) {
    if (std::ranges::count(tables.budgets, budget.name, &Budget::name) == 0) tables.budgets.push_back(budget);
  }
  return tables;
}

std::vector<Balance> balances_of_open(Months& months, const Config& config, Interval month, Instant now, Notes& notes) {
  if (month.start > now) fail("{} has not begun", month_name(month, config.terms.zone));
  PricedMonth priced = months.so_far(month);
  Accounts accounts(config.accounts, config.terms, months);
  Notes of_money;
  std::ranges::move(accounts.settle(month, priced.basis, priced.lines, of_money), std::back_inserter(priced.lines));
  notes.add(priced.notes);
  notes.add(of_money);
  if (priced.basis.period != month) {
    notes.note({"forecast"},
               "the figures are up to {}; the forecast assumes that usage goes on at this month's average pace",
               rfc3339(priced.basis.period.end));
  }
  return balances_of(accounts, month, priced, notes);
}

}  // namespace

std::vector<Balance> balances_of(const HistoryReader& read, const Config& config, Interval month, Instant now,
                                 Notes& notes) {
  Notes of_reading;
  std::vector<Cluster> clusters = read(month, of_reading);
  InputMonths months(read, config, now, clusters);
  months.keep(month, std::move(clusters), of_reading);
  return balances_of_open(months, config, month, now, notes);
}

std::vector<Balance> balances_of(Books& books, const Config& config, Interval month, Instant now, Notes& notes) {
  LedgerMonths months(books, config, now);
  const Closing* const closing = books.closing(month_name(month, config.terms.zone));
  if (closing == nullptr) return balances_of_open(months, config, month, now, notes);
  PricedMonth closed;
  closed.basis.period = month;
  closed.basis.terms = books.frozen_config(*closing).terms;
  closed.lines = months.closed_lines(month);
  const AccountTables tables = tables_for(books, *closing, config);
  Accounts accounts(tables, config.terms, months);
  return balances_of(accounts, month, closed, notes);
}

}  // namespace gpuacct
