#include "gpuacct/books/month_report.h"

#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/catalogue/catalogue.h"
#include "month_sources.h"

namespace gpuacct {
namespace {

/// Copies the notes, except those that the report has a field for, and advice about files, which the ledger does not
/// need.
void add_relevant_notes(const Notes& from, Notes& to) {
  for (const Notes::Entry& note : from.entries()) {
    const auto needless = {"period-not-over", "reading-ledger", "frozen-invoice", "forecast", "no-usage-in-period"};
    if (std::ranges::count(needless, note.code) == 0) to.add(note.level, {note.code, note.subject}, note.text);
  }
}

class MonthReporter {
 public:
  MonthReporter(Ledger& ledger, Config& config, MonthQuestion& question)
      : books_(ledger, config), config_(config), question_(question), renamed_(books_.renamed()) {}

  MonthReport run() {
    report_.month = question_.month;
    report_.made = question_.now;
    report_.currency = config_.terms.currency;
    report_.first_in_ledger = LedgerMonths(books_, config_, question_.now).first_instant();
    report_.has_revenue = question_.filter.values().projects.empty();
    Notes notes;
    if (const Closing* const closing = books_.closing(month_name(question_.month, config_.terms.zone))) {
      add_closed(*closing, notes);
    } else {
      add_open(notes);
    }
    add_relevant_notes(notes, report_.notes);
    if (question_.wants_costs) add_costs(report_.costs.emplace());
    return std::move(report_);
  }

 private:
  [[nodiscard]] Symbol present_name(Symbol cluster) const {
    return renamed_.contains(cluster) ? renamed_.at(cluster) : cluster;
  }

  void add_closed(const Closing& closing, Notes& notes) {
    report_.closed_at = closing.closed_at;
    report_.until = question_.month.end;
    PricingBasis basis = books_.basis_of(closing, closing.pricing);
    report_.currency = basis.terms.currency;
    std::erase_if(basis.clusters,
                  [&](const Cluster& cluster) { return !question_.filter.keeps_cluster(present_name(cluster.name)); });
    const std::vector<InvoiceLine> billed = lines_of(books_.ledger(), closing);
    for (const InvoiceLine& line : billed) report_.payers.push_back(line.payer);
    note_late_data(books_, closing.period, notes);
    // A line records no nodes and may have several products, so under such a filter the month is priced again with its
    // frozen terms.
    const Filter::Values& only = question_.filter.values();
    const catalogue::InUse catalogue(basis.terms.catalogue);
    add_revenue(basis, only.products.empty() && only.nodes.empty() ? &billed : nullptr, notes);
  }

  /// History comes with each collection, so the time since the last one is no gap.
  void add_open(Notes& notes) {
    PricingBasis basis;
    basis.period = question_.month;
    basis.clusters = stored_history(books_.batches(), config_, basis.period, books_.ledger().path(), notes);
    report_.until = std::clamp(end_of_history(basis.clusters, question_.now), basis.period.start, basis.period.end);
    basis.clusters = prepare_history(config_, std::move(basis.clusters),
                                     {basis.period, report_.until, question_.filter, notes}, Notes::Level::note);
    basis.terms = config_.terms;
    for (const Cluster& cluster : question_.present) {
      if (cluster.snapshot.nodes.empty() || traits_of(cluster.platform).is_only_measured ||
          std::ranges::count(basis.clusters, cluster.name, &Cluster::name) > 0)
        continue;
      notes.incomplete({"no-history", cluster.name},
                       "{}: the ledger has none of its history, so it is left out; 'gpuacct collect' adds it",
                       cluster.name.str());
    }
    add_revenue(basis, nullptr, notes);
  }

  /// Today's nodes may also name the product of what ran on them. They must not change what a closed month earned.
  void lend_nodes(Cluster& cluster, const PricingBasis& basis, const std::vector<InvoiceLine>* billed) const {
    const auto today = std::ranges::find(question_.present, present_name(cluster.name), &Cluster::name);
    if (today == question_.present.end() || today->platform != cluster.platform) return;
    const auto earned = [&] {
      Filter filter = question_.filter;
      Notes unused;
      Fraction sum;
      for (const Revenue& row :
           revenue_of({&cluster, 1}, basis.period, question_.now, basis.terms, filter, unused, billed))
        sum += row.revenue.value_or(0);
      return sum;
    };
    const std::optional<Fraction> as_closed = report_.closed_at ? std::optional(earned()) : std::nullopt;
    cluster.snapshot.nodes = today->snapshot.nodes;
    if (as_closed && earned() != *as_closed) cluster.snapshot.nodes.clear();
  }

  void add_revenue(PricingBasis& basis, const std::vector<InvoiceLine>* billed, Notes& notes) {
    if (!report_.has_revenue) return;
    std::map<const Cluster*, const Cluster*> kept;
    for (Cluster& cluster : basis.clusters) {
      const Symbol name = present_name(cluster.name);
      kept[&cluster] = &report_.clusters.emplace_back(Cluster{.name = name, .platform = cluster.platform});
      lend_nodes(cluster, basis, billed);
    }
    report_.days = occupancy_of(basis.clusters, basis.period, question_.now, basis.terms, question_.filter, notes);
    report_.revenue =
        revenue_of(basis.clusters, basis.period, question_.now, basis.terms, question_.filter, notes, billed);
    for (Occupancy& row : report_.days) row.cluster = kept.at(row.cluster);
    for (Revenue& row : report_.revenue) row.cluster = kept.at(row.cluster);
  }

  void add_costs(ProjectCosts& costs) {
    Notes notes;
    try {
      costs.lines = invoice_of(books_, config_, {{question_.month, report_.until, question_.filter, notes}}).lines;
      for (InvoiceLine& line : costs.lines) {
        line.cluster = present_name(line.cluster);
        report_.payers.push_back(line.payer);
      }
      add_balances(costs, notes);
      for (const Notes::Entry& note : report_.notes.entries()) {
        if (note.code == "no-history") notes.add(note.level, {note.code, note.subject}, note.text);
      }
      add_relevant_notes(notes, costs.notes);
    } catch (const Error& error) {
      costs = {.failed = true};
      costs.notes.incomplete({"costs-failed"}, "{}", error.what());
    }
  }

  /// A project's forecast is that of a monthly budget of its own, so it follows the rule of `balance`.
  void add_balances(ProjectCosts& costs, Notes& notes) {
    Budget for_forecasts;
    for_forecasts.name = Symbol("\tforecast");  // No table can have this name.
    for_forecasts.holders.projects = {Symbol(Holders::each)};
    for_forecasts.every = Every::month;
    Config config = config_;
    const bool is_running = !report_.closed_at && question_.now < question_.month.end;
    if (is_running) config.accounts.budgets.push_back(for_forecasts);
    if (config.accounts.budgets.empty() && config.accounts.credits.empty() && !report_.closed_at) return;
    for (Balance& row : balances_of(books_, config, question_.month, question_.now, notes)) {
      for (const auto& user : row.users) report_.payers.push_back(user.second);
      if (row.name != for_forecasts.name) {
        costs.balances.push_back(std::move(row));
      } else if (row.forecast) {
        costs.forecasts[row.holder] = *row.forecast;
      }
    }
  }

  Books books_;
  Config& config_;
  MonthQuestion& question_;
  std::map<Symbol, Symbol> renamed_;
  MonthReport report_;
};

}  // namespace

MonthReport report_on_month(Ledger& ledger, Config config, MonthQuestion question) {
  return MonthReporter(ledger, config, question).run();
}

}  // namespace gpuacct
