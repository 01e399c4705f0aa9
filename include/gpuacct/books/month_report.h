#pragma once

#include <list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gpuacct/books/balances.h"
#include "gpuacct/revenue/revenue.h"

/// What `revenue`, `invoice` and `balance` say of one month of the ledger, kept together for the dashboard.
namespace gpuacct {

struct ProjectCosts {
  std::vector<InvoiceLine> lines;  ///< Under the clusters' present names.
  std::vector<Balance> balances;
  /// What each project will have been charged at the month's end, before credits. Empty once the month is over.
  std::map<Symbol, Money> forecasts;
  Notes notes;
  bool failed = false;  ///< If set, there are no figures, and a note says why.
};

/// Its rows point into `clusters`, so it is moved and never copied.
struct MonthReport {
  MonthReport() = default;
  MonthReport(MonthReport&&) = default;
  MonthReport& operator=(MonthReport&&) = default;
  ~MonthReport() = default;

  Interval month;
  Instant made;
  std::string missing;  ///< Why there are no figures at all; empty if there are.
  std::string currency;
  std::optional<Instant> closed_at;  ///< If set, the money is as it was billed.
  Instant until;                     ///< The end of the month, or of its history so far.
  Instant first_in_ledger = distant_future;

  std::list<Cluster> clusters;  ///< Only their present names and their platforms.
  bool has_revenue = false;     ///< False under --project, since unsold hours belong to no project.
  std::vector<Occupancy> days;
  std::vector<Revenue> revenue;
  Notes notes;

  std::optional<ProjectCosts> costs;
  std::vector<Payer> payers;  ///< Those that the month's lines name. The notes may name them too.
};

struct MonthQuestion {
  Interval month;
  Instant now;
  Filter filter;
  /// The clusters as they are now. Their nodes stand for the capacity of which the ledger has no history.
  std::span<const Cluster> present;
  bool wants_costs = false;
};

/// The caller holds a Transaction.
MonthReport report_on_month(Ledger& ledger, Config config, MonthQuestion question);

}  // namespace gpuacct
