#include "gpuacct/accounts/accounts.h"

#include <algorithm>

#include "gpuacct/base/text.h"
#include "gpuacct/billing/unmatched.h"
#include "steps.h"

namespace gpuacct {

std::vector<OneOff> charges_in(const AccountTables& tables, Interval month) {
  std::vector<OneOff> found;
  std::ranges::copy_if(tables.charges, std::back_inserter(found),
                       [&](const OneOff& charge) { return charge.month.clip(month).length() > 7 * day; });
  return found;
}

Accounts::Accounts(const AccountTables& tables, const Terms& terms, MonthSource& source)
    : tables_(tables), terms_(terms), source_(source), closed_(source.closed_months()) {}

std::vector<InvoiceLine> Accounts::one_offs(Interval month, const PricingBasis& basis,
                                            const std::vector<InvoiceLine>& lines, Notes& notes) {
  const accounts::Bill bill{*this, month, basis, lines, notes};
  std::vector<InvoiceLine> added = accounts::fees(bill);
  std::ranges::move(accounts::refunds(bill), std::back_inserter(added));
  return added;
}

std::vector<InvoiceLine> Accounts::settle(Interval month, const PricingBasis& basis,
                                          const std::vector<InvoiceLine>& lines, Notes& notes) {
  std::vector<InvoiceLine> added = one_offs(month, basis, lines, notes);
  std::ranges::move(accounts::restated_refunds({*this, month, basis, lines, notes}), std::back_inserter(added));
  std::vector<InvoiceLine> owed = lines;
  owed.insert(owed.end(), added.begin(), added.end());
  std::ranges::move(accounts::credits({*this, month, basis, owed, notes}), std::back_inserter(added));
  return added;
}

const SettledMonth& Accounts::month(Interval month) {
  if (const auto known = months_.find(month); known != months_.end()) return known->second;
  SettledMonth settled{.period = month, .is_closed = is_closed(month)};
  if (settled.is_closed) {
    settled.lines = source_.closed_lines(month);
    return months_[month] = std::move(settled);
  }
  PricedMonth priced = source_.price(month);
  settled.has_gap = std::ranges::any_of(priced.notes.entries(), [](const Notes::Entry& note) {
    return note.level == Notes::Level::incomplete &&
           (note.code == "history-gap" || note.code == "input-outside-period");
  });
  // If the hours are incomplete, report that cause, and not its effects on fees and credits.
  settled.why_incomplete = priced.notes.why_incomplete();
  Notes of_money;
  std::vector<InvoiceLine> added = settle(month, priced.basis, priced.lines, of_money);
  if (!priced.notes.is_incomplete()) settled.why_incomplete = of_money.why_incomplete();
  settled.lines = std::move(priced.lines);
  std::ranges::move(added, std::back_inserter(settled.lines));
  return months_[month] = std::move(settled);
}

std::vector<const SettledMonth*> Accounts::months(Instant from, Interval before) {
  std::vector<const SettledMonth*> found;
  for (Interval each = terms_.zone.month_of(from); each.start < before.start; each = terms_.zone.month_of(each.end))
    found.push_back(&month(each));
  return found;
}

std::vector<const SettledMonth*> Accounts::closed_months() {
  std::vector<const SettledMonth*> found;
  found.reserve(closed_.size());
  for (const Interval each : closed_) found.push_back(&month(each));
  return found;
}

bool Accounts::is_closed(Interval month) const { return std::ranges::count(closed_, month) > 0; }

std::vector<const SettledMonth*> Accounts::closed_ahead_of(Interval month) {
  std::vector<const SettledMonth*> found;
  if (is_closed(month)) return found;
  for (const Interval each : closed_) {
    if (each.start > month.start) found.push_back(&this->month(each));
  }
  return found;
}

PricingBasis Accounts::basis_of(Interval month, bool is_adjusted) {
  return is_closed(month) ? source_.closed_basis(month, is_adjusted) : source_.price(month).basis;
}

const std::vector<Credit>& Accounts::credits_of(Interval month) {
  if (!is_closed(month)) return tables_.credits;
  if (!closed_credits_.contains(month)) closed_credits_[month] = source_.closed_tables(month, false).credits;
  return closed_credits_.at(month);
}

Interval Accounts::month_used(const InvoiceLine& line) const {
  return terms_.zone.month_of(line.used.start + line.used.length() / 2);
}

bool accounts::check_name(const std::string& origin, Symbol name, Symbol Payer::* field, const Bill& bill) {
  const auto has_hours = [&](std::size_t index) { return bill.lines[index].has_hours(); };
  if (!bill.entry_names().named(name, field).empty() ||
      std::ranges::any_of(bill.line_names().named(name, field), has_hours))
    return true;
  std::set<Symbol> known;
  for (const InvoiceLine& line : bill.lines) {
    if (line.has_hours()) known.insert(field == nullptr ? line.project : line.payer.*field);
  }
  for (const ProjectEntry& entry : bill.basis.terms.projects.entries())
    known.insert(field == nullptr ? entry.project : entry.payer.*field);
  if (const auto near = lookalike(name.str(), known)) {
    bill.notes.incomplete({"entry-matches-nothing", origin},
                          "{}: {} is in neither the usage nor the projects table; did you mean {}? Correct it, or add "
                          "it to that table",
                          origin, quote(name.str()), quote(*near));
  }
  return false;
}

void accounts::check_holders(const Allowance& allowance, const Bill& bill) {
  const auto check = [&](Symbol name, Symbol Payer::* field) {
    if (!name.empty() && name.str() != Holders::each) check_name(allowance.origin, name, field, bill);
  };
  for (const Symbol project : allowance.holders.projects) check(project, nullptr);
  for (const auto field : {&Payer::pi, &Payer::institution, &Payer::cost_code})
    check(allowance.holders.payer.*field, field);
}

}  // namespace gpuacct
