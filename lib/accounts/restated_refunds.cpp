#include <algorithm>

#include "gpuacct/base/text.h"
#include "steps.h"

/// A refund that has been billed follows its workload's price. Otherwise a waiver or a correction would give the same
/// money back again, and late usage would charge for the workload after all.
namespace gpuacct::accounts {
namespace {

/// The projects whose price in one month may no longer be the one that their refunds had.
struct Change {
  Cause cause = Cause::correction;
  std::set<std::string> projects;

  [[nodiscard]] bool is_of(Symbol project) const { return projects.contains(lower(project.str())); }
};

std::map<Interval, Change> changes_on(const Bill& bill) {
  Accounts& accounts = bill.accounts;
  std::map<Interval, Change> changes;
  for (const InvoiceLine& line : bill.lines) {
    if (line.cause == Cause::none || !is_for_time(line)) continue;
    Change& change = changes[accounts.month_used(line)];
    change.cause = line.cause;
    change.projects.insert(lower(line.project.str()));
  }
  for (const SettledMonth* later : accounts.closed_ahead_of(bill.month)) {
    for (const InvoiceLine& line : later->lines) {
      if (line.kind == LineKind::refund && accounts.month_used(line) == bill.month)
        changes[bill.month].projects.insert(lower(line.project.str()));
    }
  }
  return changes;
}

/// What has been refunded of the month, by the month of the refunds' entries.
LinesByMonth refunded_of(Interval month, const Change& change, const Bill& bill) {
  LinesByMonth all = lines_by_month(bill, month.start);
  LinesByMonth refunded;
  for (InvoiceLine& line : all[month]) {
    if (line.kind != LineKind::refund || !change.is_of(line.project)) continue;
    line.used = month;
    const TimeZone& zone = bill.accounts.terms().zone;
    const Instant middle = line.period.start + line.period.length() / 2;
    refunded[line.adjusts.empty() ? zone.month_of(middle) : parse_month(line.adjusts, zone)].push_back(line);
  }
  return refunded;
}

void restate(Interval month, const Change& change, const Bill& bill, Lines& lines) {
  Accounts& accounts = bill.accounts;
  std::map<Interval, std::vector<OneOff>> entries;
  for (const Interval closed : accounts.source().closed_months()) {
    if (closed.start < month.start) continue;
    for (const OneOff& entry : charges_in(accounts.source().closed_tables(closed, true), closed)) {
      if (!entry.refund.empty() && change.is_of(entry.project)) entries[closed].push_back(entry);
    }
  }
  if (entries.empty()) return;
  LinesByMonth refunded = refunded_of(month, change, bill);
  const PricingBasis basis = month == bill.month ? bill.basis : accounts.basis_of(month, true);
  std::vector<OneOff> earlier;
  for (auto& [closed, own] : entries) {
    const Lines& billed = refunded[closed];
    // A refund that was booked as a correction of a later month is left to the invoice that carries that correction.
    const auto is_unbilled = [&](const OneOff& entry) {
      return std::ranges::none_of(billed, [&](const InvoiceLine& line) {
        return line.subject == entry.refund && line.charged.overlaps(entry.when);
      });
    };
    if (closed.start > bill.month.start) std::erase_if(own, is_unbilled);
    for (InvoiceLine& line :
         difference(refunds_of(month, basis, own, earlier, bill), billed, accounts.source().renamed())) {
      line.period = bill.month;
      line.cause = change.cause;
      line.adjusts = accounts.name_of(closed);
      line.note = fmt::format("what was refunded of {} has another price now", accounts.name_of(month));
      lines.push_back(std::move(line));
    }
    earlier.insert(earlier.end(), own.begin(), own.end());
  }
}

}  // namespace

Lines restated_refunds(const Bill& bill) {
  Lines lines;
  for (const auto& [month, change] : changes_on(bill)) restate(month, change, bill, lines);
  return lines;
}

}  // namespace gpuacct::accounts
