#include "gpuacct/books/books.h"

#include <algorithm>
#include <ranges>

#include "changed_months.h"
#include "gpuacct/base/error.h"
#include "gpuacct/history/reach.h"

namespace gpuacct {

Books::Books(Ledger& ledger, const Config& config)
    : ledger_(ledger), config_(config), closings_(read_closings(ledger)), adjustments_(read_adjustments(ledger)) {}

Books::~Books() = default;

const Batches& Books::batches() {
  if (!batches_) batches_.emplace(ledger_, config_.terms.renamed);
  return *batches_;
}

LedgerMark Books::present_mark() { return {batches().last(), last_event(ledger_)}; }

std::vector<const Closing*> Books::closed_months() const {
  std::vector<const Closing*> months;
  for (const Closing& closing : closings_) {
    if (!closing.is_reopened) months.push_back(&closing);
  }
  std::ranges::sort(months, {}, &Closing::period);
  return months;
}

const Closing* Books::closing(std::string_view month) const {
  const auto found =
      std::ranges::find_if(closings_, [&](const Closing& each) { return each.month == month && !each.is_reopened; });
  return found == closings_.end() ? nullptr : &*found;
}

std::size_t Books::revisions_of(std::string_view month) {
  std::set<std::int64_t> sent;
  for (const Mailing& mailing : read_mailings(ledger_)) sent.insert(mailing.closing);
  return static_cast<std::size_t>(std::ranges::count_if(closings_, [&](const Closing& each) {
    return each.month == month && each.is_reopened && sent.contains(each.id);
  }));
}

std::string Books::next_open(const Closing& closing) const {
  const TimeZone& zone = config_.terms.zone;
  for (Interval month = closing.period;;) {
    month = zone.month_of(month.end + 7 * day);  // Well inside it, should the time zone have been changed.
    std::string name = zone.format(month.start, "%Y-%m");
    if (this->closing(name) == nullptr) return name;
  }
}

/// The closed months before `period` with no open month in between. Months may be some hours apart if the time zone was
/// changed.
std::vector<const Closing*> Books::closed_before(Interval period) const {
  std::vector<const Closing*> run;
  const std::vector<const Closing*> months = closed_months();
  for (const Closing* earlier : std::views::reverse(months)) {
    if (earlier->period.start >= period.start - day) continue;
    if (earlier->period.end < period.start - 2 * day) break;
    run.insert(run.begin(), earlier);
    period = earlier->period;
  }
  return run;
}

void Books::check_closable(const std::string& month, Interval period, Instant now) const {
  if (period.end > now) fail("{} has not ended, so it cannot be closed", month);
  if (const Closing* const closed = closing(month))
    fail("{} is already closed, since {}; leave out --close to print it again", month, rfc3339(closed->closed_at));
  for (const Closing* other : closed_months()) {
    const Seconds apart = std::max(other->period.start - period.end, period.start - other->period.end);
    if (apart == 0 || apart > 2 * day) continue;
    fail(
        "{} does not meet {}, which was closed in another time zone, so some hours would be billed twice or never; "
        "set 'timezone' as it was",
        month, other->month);
  }
}

std::vector<InvoiceLine> Books::close(const std::string& month, const PricingBasis& basis,
                                      const std::vector<InvoiceLine>& lines, const Audit& audit,
                                      const Signature& signature) {
  const std::vector<const Closing*> earlier = closed_before(basis.period);
  for (const Closing* each : earlier) {
    if (const std::optional<Late> late = late_data(*each)) record(*each, Cause::late_data, late->pricing, late->lines);
  }
  record_event(ledger_, {.action = LedgerEvent::Action::close, .by = signature, .month = month});

  Closing closed;
  closed.month = month;
  closed.period = basis.period;
  closed.closed_at = signature.at;
  closed.split_by = basis.terms.split_by;
  closed.carries_from = earlier.empty() ? basis.period.start : earlier.front()->period.start;
  closed.pricing.mark = present_mark();
  closed.pricing.terms = record_terms(ledger_, freeze(config_));
  closed.pricing.names_until = closed.pricing.mark.batch;
  closed.pricing.hosts = hosts_used(basis.clusters, basis.period);
  record_closing(ledger_, closed, lines, audit);
  return lines_of(ledger_, closings_.emplace_back(std::move(closed)));
}

void Books::reopen(const std::string& month, const Signature& signature) {
  if (closing(month) == nullptr) fail("{} is not closed, so it cannot be reopened", month);
  if (const Closing* const latest = closed_months().back(); latest->month != month)
    fail("only the latest closed month can be reopened, and that is {}", latest->month);
  record_event(ledger_, {.action = LedgerEvent::Action::reopen, .by = signature, .month = month});
  closings_ = read_closings(ledger_);
}

}  // namespace gpuacct
