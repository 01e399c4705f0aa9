#include "month_sources.h"

#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/ledger/history.h"

namespace gpuacct {
namespace {

/// History is collected daily, and a run may fail once.
constexpr Seconds usual_delay = 2 * day;

/// A saved output that does not say which time it covers is assumed to cover the month that the operator names. It
/// covers another month only if a job lies wholly inside that month, since a job across the boundary is in both months'
/// outputs.
void drop_assumed_coverage(Cluster& cluster, Interval month) {
  const std::vector<Notes::Entry>& notes = cluster.topics.notes(Topic::history).entries();
  const auto is_inside = [&](const Usage& usage) {
    return usage.when.overlaps(month) && month.clip(usage.when) == usage.when;
  };
  if (std::ranges::count(notes, "assumed-coverage", &Notes::Entry::code) > 0 &&
      std::ranges::none_of(cluster.history.usage, is_inside))
    cluster.history.coverage = {};
}

}  // namespace

Instant end_of_history(const std::vector<Cluster>& clusters, Instant now) {
  Instant end = now;
  for (const Cluster& cluster : clusters) {
    const std::vector<Interval> lately = cluster.history.coverage.inside({now - usual_delay, now});
    if (!lately.empty()) end = std::min(end, lately.back().end);
  }
  return end;
}

PricedMonth Months::price(Interval month, bool only_so_far) {
  PricedMonth priced;
  std::vector<Cluster> clusters = read(month, priced.notes);
  Interval period = month;
  if (only_so_far && now_ < month.end) period.end = std::max(month.start, end_of_history(clusters, now_));
  Config config = config_;
  Filter everything;
  InvoiceQuestion question{{period, now_, everything, priced.notes}};
  question.split_by = config.terms.split_by;
  Invoice invoice = hours_of(std::move(clusters), config, question);
  priced.basis = std::move(invoice.basis);
  priced.lines = std::move(invoice.lines);
  for (InvoiceLine& line : priced.lines) line.period = line.used = month;
  std::ranges::move(adjustments_on(month, priced.notes), std::back_inserter(priced.lines));
  return priced;
}

Instant LedgerMonths::first_instant() {
  if (first_) return *first_;
  Instant first = distant_future;
  for (const Coverage& coverage : load_coverage(books_.batches(), books_.rules())) {
    if (const IntervalSet all = coverage.all(); !all.empty()) first = std::min(first, all.extent().start);
  }
  for (const Interval month : closed_months()) {
    if (month.end <= first) first = month.start;
  }
  return first_.emplace(first);
}

std::vector<Interval> LedgerMonths::closed_months() {
  std::vector<Interval> months;
  for (const Closing* closing : books_.closed_months()) months.push_back(month_of(*closing));
  return months;
}

const Closing& LedgerMonths::closing_of(Interval month) const {
  return *books_.closing(month_name(month, config_.terms.zone));
}

std::vector<InvoiceLine> LedgerMonths::closed_lines(Interval month) {
  return lines_of(books_.ledger(), closing_of(month));
}

PricingBasis LedgerMonths::closed_basis(Interval month, bool is_adjusted) {
  const Closing& closing = closing_of(month);
  return is_adjusted ? books_.adjusted_basis(closing) : books_.basis_of(closing, closing.pricing);
}

AccountTables LedgerMonths::closed_tables(Interval month, bool is_adjusted) {
  const Closing& closing = closing_of(month);
  return (is_adjusted ? books_.adjusted_config(closing) : books_.frozen_config(closing)).accounts;
}

std::vector<Cluster> LedgerMonths::read(Interval month, Notes& notes) {
  return stored_history(books_.batches(), config_, month, books_.ledger().path(), notes);
}

InputMonths::InputMonths(const HistoryReader& read, const Config& config, Instant now,
                         const std::vector<Cluster>& clusters)
    : Months(config, now), read_(read) {
  for (const Cluster& cluster : clusters) {
    for (const Usage& usage : cluster.history.usage) first_ = std::min(first_, usage.when.start);
  }
}

std::vector<Cluster> InputMonths::read(Interval month, Notes& notes) {
  if (month == kept_.first) {
    notes.add(kept_notes_);
    return kept_.second;
  }
  try {
    std::vector<Cluster> clusters = read_(month, notes);
    for (Cluster& cluster : clusters) drop_assumed_coverage(cluster, month);
    return clusters;
  } catch (const Error& error) {
    notes.incomplete({"history-gap"}, "{}", error.what());
    return {};
  }
}

}  // namespace gpuacct
