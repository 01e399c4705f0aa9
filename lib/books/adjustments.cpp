#include <algorithm>
#include <map>
#include <set>

#include "changed_months.h"
#include "gpuacct/base/error.h"
#include "gpuacct/billing/coverage.h"
#include "gpuacct/books/books.h"
#include "gpuacct/history/reach.h"
#include "month_sources.h"
#include "settlement.h"

namespace gpuacct {
namespace {

using Lines = std::vector<InvoiceLine>;

void append(Lines& lines, Lines more) { std::ranges::move(more, std::back_inserter(lines)); }

Lines as_adjustments(Lines lines, Cause cause, const Closing& closing) {
  for (InvoiceLine& line : lines) {
    // A line that takes hours back is not called late usage.
    const std::string_view why = cause == Cause::correction ? "correction of"
                                 : line.hours > 0           ? "late usage of"
                                                            : "late data for";
    line.cause = cause;
    line.adjusts = closing.month;
    line.note = fmt::format("{} {}{}", why, closing.month, line.rate || line.note.empty() ? "" : "; " + line.note);
  }
  return lines;
}

/// What makes `after` incomplete and did not make `before` so.
Notes newly_incomplete(const Notes& before, const Notes& after) {
  std::set<std::string_view> known;
  for (const Notes::Entry& entry : before.entries()) known.insert(entry.text);
  Notes added;
  for (const Notes::Entry& entry : after.entries()) {
    if (entry.level == Notes::Level::incomplete && !known.contains(entry.text))
      added.add(entry.level, {entry.code, entry.subject}, entry.text);
  }
  return added;
}

/// The unsettled differences that are new, or last longer than before.
Audit new_differences(const Audit& before, Audit after) {
  std::map<std::tuple<AuditTest, Symbol, std::string>, IntervalSet> known;
  for (const AuditRow& row : before) {
    if (row.is_unsettled()) known[{row.test, row.cluster, row.subject}].add(row.time);
  }
  std::erase_if(after, [&](const AuditRow& row) {
    return !row.is_unsettled() || row.time.without(known[{row.test, row.cluster, row.subject}]).empty();
  });
  return after;
}

Notes history_notes_of(const PricingBasis& basis) {
  Notes notes;
  for (const Cluster& cluster : basis.clusters) notes.add(cluster.topics.notes(Topic::history));
  return notes;
}

/// Reports time that had history before and has none now. A cluster that was added later has no such time.
void report_lost_time(const PricingBasis& before, const PricingBasis& after, const std::vector<Source>& sources,
                      Notes& notes) {
  for (const Cluster& earlier : before.clusters) {
    const auto later = std::ranges::find_if(after.clusters, [&](const Cluster& cluster) {
      return cluster.name == earlier.name && cluster.platform == earlier.platform;
    });
    // A cluster of which every batch is retracted was a mistake, unless a source has its name.
    const bool is_gone = later == after.clusters.end();
    if (is_gone && std::ranges::count(sources, earlier.name, &Source::name) == 0) continue;
    Cluster left{.name = earlier.name, .platform = earlier.platform};
    const IntervalSet lost = earlier.history.coverage.without(is_gone ? IntervalSet() : later->history.coverage);
    left.history.coverage = IntervalSet(Interval()).without(lost);
    report_gaps(left, after.period, after.terms, notes);
  }
}

/// The parts of its time that the entries refund of the line's workload.
std::set<Interval> times_refunded(const InvoiceLine& line, const std::vector<OneOff>& charges) {
  std::set<Interval> times;
  for (const OneOff& charge : charges) {
    if (charge.refund == line.subject && is_same_name(charge.project, line.project)) times.insert(charge.when);
  }
  return times;
}

}  // namespace

std::vector<const Adjustment*> Books::adjustments_to(const Closing& closing) const {
  std::vector<const Adjustment*> found;
  for (const Adjustment& adjustment : adjustments_) {
    if (adjustment.closing == closing.id) found.push_back(&adjustment);
  }
  return found;
}

/// Null while no closing in force has billed it.
const Closing* Books::carrier_of(const Adjustment& adjustment, const Closing& closing) const {
  const auto found = std::ranges::find_if(closings_, [&](const Closing& later) {
    return !later.is_reopened && later.settles(closing) && later.pricing.mark.event > adjustment.pricing.mark.event;
  });
  return found == closings_.end() ? nullptr : &*found;
}

/// The latest pricing of the month whose differences have all been recorded.
Pricing Books::settled(const Closing& closing) const {
  const std::vector<const Adjustment*> adjustments = adjustments_to(closing);
  Pricing pricing = adjustments.empty() ? closing.pricing : adjustments.back()->pricing;
  // A later closing records an adjustment if anything has changed, and that stays if the closing is reopened.
  for (const Closing& later : closings_) {
    if (later.settles(closing)) pricing.mark = std::max(pricing.mark, later.pricing.mark);
  }
  return pricing;
}

const std::optional<Books::Late>& Books::late_data(const Closing& closing) {
  if (const auto known = late_.find(closing.id); known != late_.end()) return known->second;
  if (!changes_)
    changes_ = std::make_unique<ChangedMonths>(batches(), rules().gap_tolerance, closed_months().back()->period.end);
  const Pricing billed = settled(closing);
  if (!changes_->may_have_changed(closing.period, billed)) return late_[closing.id];

  Late late;
  late.pricing = billed;
  late.pricing.mark = present_mark();
  const PricingBasis before = basis_of(closing, billed);
  const PricingBasis after = basis_of(closing, late.pricing);
  late.pricing.hosts = hosts_used(after.clusters, after.period);
  Notes notes_before;
  Notes notes_after;
  const Lines lines_before = make_invoice(before, notes_before);
  const Lines lines_after = make_invoice(after, notes_after);
  late.lines = difference(lines_after, lines_before, renamed());
  const bool has_no_price = std::ranges::any_of(late.lines, [](const InvoiceLine& line) { return !line.owed(); });
  late.pricing_notes = newly_incomplete(has_no_price ? Notes() : notes_before, notes_after);
  Notes of_history = history_notes_of(after);
  report_lost_time(before, after, config_.sources, of_history);
  late.history_notes = newly_incomplete(history_notes_of(before), of_history);
  // Most differences are mended in the tables, and a closed month sees new tables only through --adjust.
  for (AuditRow& row : new_differences(audit_basis(before, lines_before), audit_basis(after, lines_after))) {
    const bool is_of_tables = row.test != AuditTest::totals && row.test != AuditTest::held;
    report_audit({row}, is_of_tables ? late.pricing_notes : late.history_notes);
  }
  return late_[closing.id] = std::move(late);
}

/// A closed month's adjustments of one cause that no closed invoice has billed yet.
Lines Books::unbilled(const Closing& closing, Cause cause) {
  Lines lines;
  for (const Adjustment* adjustment : adjustments_to(closing)) {
    if (adjustment->cause == cause && carrier_of(*adjustment, closing) == nullptr)
      append(lines, lines_of(ledger_, *adjustment, closing));
  }
  if (const std::optional<Late>& late = late_data(closing); late && cause == Cause::late_data)
    append(lines, late->lines);
  return lines.empty() ? lines : as_adjustments(difference(lines, {}, renamed()), cause, closing);
}

Lines Books::late_lines(const Closing& closing) { return unbilled(closing, Cause::late_data); }

Lines Books::adjustments_on(Interval period, Notes& notes) {
  Lines lines;
  for (const Closing* month : closed_before(period)) {
    Lines own = unbilled(*month, Cause::late_data);
    append(own, unbilled(*month, Cause::correction));
    const std::optional<Late>& late = late_data(*month);
    if (late && late->history_notes.is_incomplete()) {
      notes.incomplete({"adjustment-incomplete", month->month},
                       "late data or a retraction leaves the closed month {} incomplete: {}", month->month,
                       late->history_notes.why_incomplete());
    }
    const auto lacks_price = [](const InvoiceLine& line) { return !line.owed() && line.hours > 0; };
    const bool says_why = late && late->pricing_notes.is_incomplete();
    if (says_why || (!own.empty() && std::ranges::any_of(difference(own, {}, renamed()), lacks_price))) {
      notes.incomplete({"adjustment-incomplete", month->month},
                       "{0}: {1}, and then run 'gpuacct invoice --month {0} --adjust --book'", month->month,
                       says_why ? late->pricing_notes.why_incomplete() : "late usage has no price; add its rate");
    }
    append(lines, std::move(own));
  }
  for (InvoiceLine& line : lines) line.period = period;
  return lines;
}

std::vector<const Closing*> Books::carriers_of(const Closing& closing) {
  std::vector<const Closing*> carriers;
  for (const Adjustment* adjustment : adjustments_to(closing)) {
    const Closing* const carrier = carrier_of(*adjustment, closing);
    if (carrier != nullptr && std::ranges::count(carriers, carrier) == 0) carriers.push_back(carrier);
  }
  return carriers;
}

std::vector<Revision> Books::revisions_on(Interval period, const Closing* carrier) {
  std::vector<Revision> revisions;
  for (const Closing* month : closed_before(period)) {
    const auto add = [&](Cause cause, const Pricing& before, const Pricing& after) {
      Revision& revision = revisions.emplace_back();
      revision.cause = cause;
      revision.before = basis_of(*month, before);
      revision.after = basis_of(*month, after);
    };
    const Pricing* before = &month->pricing;
    for (const Adjustment* adjustment : adjustments_to(*month)) {
      if (adjustment->is_traced && carrier_of(*adjustment, *month) == carrier)
        add(adjustment->cause, *before, adjustment->pricing);
      before = &adjustment->pricing;
    }
    if (carrier != nullptr) continue;
    if (const std::optional<Late>& late = late_data(*month)) add(Cause::late_data, settled(*month), late->pricing);
  }
  return revisions;
}

PricingBasis Books::adjusted_basis(const Closing& closing) {
  const std::optional<Late>& late = late_data(closing);
  return basis_of(closing, late ? late->pricing : settled(closing));
}

Lines Books::recorded_lines(const Closing& closing) {
  Lines lines = lines_of(ledger_, closing);
  std::erase_if(lines, [](const InvoiceLine& line) { return line.cause != Cause::none; });
  for (const Adjustment* adjustment : adjustments_to(closing)) append(lines, lines_of(ledger_, *adjustment, closing));
  return lines;
}

Lines Books::adjusted_charges(const Closing& closing) {
  Lines lines = recorded_lines(closing);
  if (const std::optional<Late>& late = late_data(closing)) append(lines, late->lines);
  std::erase_if(lines, [](const InvoiceLine& line) { return line.is_of_credit(); });
  return difference(lines, {}, renamed());
}

Books::Repricing Books::work_out_repricing(const std::string& month, Notes& notes) {
  const Closing* const closed = closing(month);
  if (closed == nullptr) fail("{} is not closed, so its invoice already follows the present tables", month);
  Repricing repricing;
  Lines owed = recorded_lines(*closed);
  if (const std::optional<Late>& late = late_data(*closed)) {
    notes.add(late->history_notes);
    // Late data that the frozen tables cannot price is a part of the correction.
    if (!late->pricing_notes.is_incomplete()) repricing.late = late;
    if (repricing.late) append(owed, late->lines);
  }

  Config config = config_;
  use_frozen_payers(config, read_terms(ledger_, settled(*closed).terms));
  repricing.pricing.mark = present_mark();
  repricing.pricing.names_until = repricing.pricing.mark.batch;
  const PricingBasis present = basis_of(*closed, repricing.pricing, config);
  repricing.pricing.hosts = hosts_used(present.clusters, present.period);
  Notes own;
  const Lines lines = make_invoice(present, own);
  LedgerMonths months(*this, config_, distant_future);
  Lines all = Accounts(config_.accounts, config_.terms, months).one_offs(months.month_of(*closed), present, lines, own);
  all.insert(all.begin(), lines.begin(), lines.end());
  const std::vector<OneOff> billed = charges_in(adjusted_config(*closed).accounts, closed->period);
  const std::vector<OneOff> entered = charges_in(config_.accounts, closed->period);
  report_charges_gone(billed, entered, month, notes);
  // Credits, and refunds whose entries have not changed, are left to the invoice that carries the correction.
  const auto follows = [&](const InvoiceLine& line) {
    return line.is_of_credit() ||
           (line.kind == LineKind::refund && times_refunded(line, billed) == times_refunded(line, entered));
  };
  std::erase_if(all, follows);
  std::erase_if(owed, follows);
  repricing.lines = difference(all, owed, renamed());
  report_audit(audit_basis(present, lines), notes);
  if (own.is_incomplete()) {
    notes.incomplete({"adjustment-incomplete", month},
                     "{0}: {1}, and then run 'gpuacct invoice --month {0} --adjust --book'", month,
                     own.why_incomplete());
  }
  repricing.files = freeze(config);
  return repricing;
}

Lines Books::repricing(const std::string& month, Notes& notes) {
  Lines lines = work_out_repricing(month, notes).lines;
  return as_adjustments(std::move(lines), Cause::correction, *closing(month));
}

Lines Books::reprice(const std::string& month, const Signature& signature, Notes& notes) {
  Repricing repricing = work_out_repricing(month, notes);
  if (notes.is_incomplete()) fail("nothing was booked: {}", notes.why_incomplete());
  const Closing& closed = *closing(month);
  if (repricing.late) record(closed, Cause::late_data, repricing.late->pricing, repricing.late->lines);
  repricing.pricing.mark.event =
      record_event(ledger_, {.action = LedgerEvent::Action::adjust, .by = signature, .month = month});
  repricing.pricing.terms = record_terms(ledger_, repricing.files);
  record(closed, Cause::correction, repricing.pricing, repricing.lines);
  return as_adjustments(std::move(repricing.lines), Cause::correction, closed);
}

void Books::record(const Closing& closing, Cause cause, const Pricing& pricing, const Lines& lines) {
  Adjustment adjustment;
  adjustment.closing = closing.id;
  adjustment.cause = cause;
  adjustment.pricing = pricing;
  record_adjustment(ledger_, adjustment, lines);
  adjustments_.push_back(std::move(adjustment));
  late_.erase(closing.id);
}

}  // namespace gpuacct
