#include <algorithm>
#include <tuple>

#include "gpuacct/base/text.h"
#include "steps.h"

/// Adds up what a credit's holders have drawn on it.
namespace gpuacct::accounts {
namespace {

bool is_of(const InvoiceLine& line, const Credit& credit) {
  return line.kind == LineKind::credit && is_same_name(line.item, credit.name);
}

bool is_still_known(Symbol name, Symbol Payer::* field, const Bill& invoice) {
  const auto has_it = [&](const auto& each) { return is_same_name(each.payer.*field, name); };
  return !name.empty() &&
         (std::ranges::any_of(invoice.basis.terms.projects.entries(), has_it) ||
          std::ranges::any_of(invoice.lines, [&](const InvoiceLine& line) { return accrues(line) && has_it(line); }));
}

/// Adds up the draws on one holder's amount, an invoice at a time.
class Tally {
 public:
  Tally(const Credit& credit, Symbol holder, Interval period, const Bill& bill)
      : credit_(credit), holder_(holder), period_(period), bill_(bill) {
    // Each holder gets such an amount once, even if late data moves their first month.
    if (credit.from_first_invoice && credit.every == Every::never) period_ = {};
  }

  Money drawn_by(const Lines& lines) {
    Money sum;
    for (const InvoiceLine& line : lines) {
      if (!is_of(line, credit_)) continue;
      const Interval month = bill_.accounts.month_used(line);
      if (!month.overlaps(period_)) continue;
      if (is_draw(line, credit_, holder_, bill_.accounts)) {
        sum -= *line.cost;
      } else if (month.start < bill_.month.start && may_be_under_former_name(line, credit_, holder_, bill_)) {
        const auto [entry, is_new] = in_doubt_.try_emplace({month, line.project, key_of(line).payer}, line);
        if (!is_new) add_line(entry->second, line);
      }
    }
    return sum;
  }

  /// False, with a note, if a draw under what may be the holder's former name has not been given back.
  [[nodiscard]] bool is_sure() const {
    const auto stands = std::ranges::find_if(in_doubt_, [](const auto& each) { return !each.second.cost->is_zero(); });
    if (stands != in_doubt_.end()) report_former_name(stands->second, credit_, holder_, bill_);
    return stands == in_doubt_.end();
  }

 private:
  const Credit& credit_;
  Symbol holder_;
  Interval period_;
  const Bill& bill_;
  std::map<std::tuple<Interval, Symbol, Payer>, InvoiceLine> in_doubt_;
};

}  // namespace

const Credit* credit_named(Symbol name, const std::vector<Credit>& credits) {
  const auto found = std::ranges::find_if(credits, [&](const Credit& each) { return is_same_name(each.name, name); });
  return found == credits.end() ? nullptr : &*found;
}

bool is_draw(const InvoiceLine& line, const Credit& credit, Symbol holder, Accounts& accounts) {
  if (!is_of(line, credit)) return false;
  // The holder is decided by the entry as it is now, so that editing the entry does not refill anybody's amount.
  const std::optional<Symbol> own = credit.holders.of(line);
  if (credit.holders.is_for_each()) return is_same_name(own.value_or(line.subject), holder);
  if (own) return true;
  // A shared amount stays the same one when a project leaves its list.
  const Credit* const then = credit_named(credit.name, accounts.credits_of(accounts.month_used(line)));
  return then == nullptr || !then->holders.is_for_each();
}

std::optional<Money> drawn_in_all(const Credit& credit, Symbol holder, Interval period, const Bill& bill,
                                  const Lines& own) {
  Accounts& accounts = bill.accounts;
  const Interval invoiced = bill.invoice().month;
  const TimeZone& zone = accounts.terms().zone;
  Tally tally(credit, holder, period, bill);
  Money drawn = tally.drawn_by(own);
  for (const Interval each : accounts.source().closed_months()) {
    if (credit.from_first_invoice && each.end <= period.start) drawn += tally.drawn_by(accounts.month(each).lines);
  }
  for (Interval each = zone.month_of(period.start); each.start < invoiced.start; each = zone.month_of(each.end)) {
    const SettledMonth& month = accounts.month(each);
    if (!month.why_incomplete.empty() && each.overlaps(period)) {
      bill.notes.incomplete({"earlier-month-unknown", credit.origin},
                            "{}: the credit {} is left out, since what {} drew on it is not known: {}", credit.origin,
                            quote(credit.name.str()), accounts.name_of(each), month.why_incomplete);
      return std::nullopt;
    }
    // What an open month gives back is not counted on, since its data may yet change.
    const Money net = tally.drawn_by(month.lines);
    drawn += month.is_closed ? net : std::max(Money(), net);
  }
  // What a later closed month gave back is not counted on either, since that month may be reopened.
  for (const SettledMonth* month : accounts.closed_ahead_of(invoiced))
    drawn += std::max(Money(), tally.drawn_by(month->lines));
  return tally.is_sure() ? std::optional(drawn) : std::nullopt;
}

bool may_be_under_former_name(const InvoiceLine& line, const Credit& credit, Symbol holder, const Bill& bill) {
  const auto is_now_theirs = [&](const InvoiceLine& each) {
    return each.project == line.project && credit.holders.of(each) == holder;
  };
  const auto is_unknown = [&](Symbol Payer::* field) {
    return (credit.holders.payer.*field).str() == Holders::each &&
           !is_still_known(line.payer.*field, field, bill.invoice());
  };
  Accounts& accounts = bill.accounts;
  return std::ranges::any_of(bill.lines, is_now_theirs) &&
         (is_unknown(&Payer::pi) || is_unknown(&Payer::institution) || is_unknown(&Payer::cost_code)) &&
         accounts.is_closed(accounts.month_used(line)) && !accounts.is_closed(bill.invoice().month);
}

void report_former_name(const InvoiceLine& line, const Credit& credit, Symbol holder, const Bill& bill) {
  bill.notes.incomplete({"holder-renamed", credit.origin},
                        "{0}: the credit {1} is left out for {2}, who may have had it already: {3} was billed for {4} "
                        "to a payer who is not in the projects table; if that was {2}, run 'gpuacct invoice --month "
                        "{4} --adjust --book', and if not, keep that payer's entry with an 'until'",
                        credit.origin, quote(credit.name.str()), holder.str(), line.project.str(),
                        bill.accounts.name_of(bill.accounts.month_used(line)));
}

}  // namespace gpuacct::accounts
