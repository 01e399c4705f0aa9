#include <algorithm>
#include <tuple>

#include "gpuacct/catalogue/catalogue.h"
#include "refunded_usage.h"
#include "steps.h"

/// A month's charges as they stand after the adjustments and refunds on later invoices.
namespace gpuacct::accounts {

LinesByMonth lines_by_month(const Bill& bill, Instant from) {
  Accounts& accounts = bill.accounts;
  const Bill& invoice = bill.invoice();
  LinesByMonth found;
  const auto add = [&](const Lines& lines) {
    for (const InvoiceLine& line : lines) {
      if (const Interval month = accounts.month_used(line); month.end > from) found[month].push_back(line);
    }
  };
  for (const SettledMonth* month : accounts.months(from, invoice.month)) add(month->lines);
  add(invoice.lines);
  for (const SettledMonth* month : accounts.closed_ahead_of(invoice.month)) add(month->lines);
  return found;
}

Lines net_charges(const Lines& lines, const Renamed& renamed) {
  std::map<std::tuple<LineKey, LineKind, Symbol, Interval>, InvoiceLine> sums;
  for (const InvoiceLine& line : lines) {
    if (line.is_of_credit()) continue;
    const LineKey key = key_of(line).after(renamed);
    const auto [entry, is_new] = sums.try_emplace({key, line.kind, line.subject, line.refunded_time()}, line);
    if (!is_new) add_line(entry->second, line);
    entry->second.cluster = key.cluster;
    entry->second.cause = Cause::none;
  }
  Lines net;
  for (auto& [key, sum] : sums) {
    if (!sum.exact_hours.is_zero() || !sum.cost.value_or(Money()).is_zero()) net.push_back(std::move(sum));
  }
  return net;
}

std::vector<Money> costs_before(const PricingBasis& basis, const Lines& lines, Instant at, const Renamed& renamed) {
  std::map<LineKey, Fraction> hours;
  std::map<std::size_t, Fraction> refunded;
  if (basis.period.start < at && at < basis.period.end) {
    const catalogue::InUse catalogue(basis.terms.catalogue);
    Filter everything;
    Notes unused;
    for (const InvoiceLine& line :
         make_invoice(basis.clusters, basis.period.clip({.end = at}), basis.terms, everything, unused))
      hours[key_of(line).after(renamed)] = line.exact_hours;
    refunded = refunded_before(basis, lines, at, renamed);
  }
  const auto part_of = [&](std::size_t index) -> Fraction {
    const InvoiceLine& line = lines[index];
    if (at >= basis.period.end) return 1;
    if (!line.has_hours()) return refunded[index];
    return line.exact_hours.is_zero() ? Fraction() : hours[key_of(line).after(renamed)] / line.exact_hours;
  };
  std::vector<Money> costs(lines.size());
  // The refunds of one item share a fraction and only their sum is exact, so each passes its rounding on to the next.
  std::map<LineKey, Fraction> roundings;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const InvoiceLine& line = lines[index];
    if (!is_for_time(line) || !line.cost) continue;
    Fraction exact = line.cost->amount() * part_of(index).rounded(12);
    if (line.kind == LineKind::refund) exact += roundings[item_key(line, renamed)];
    costs[index] = Money::rounded(exact);
    if (line.kind == LineKind::refund) roundings[item_key(line, renamed)] = exact - costs[index].amount();
  }
  return costs;
}

}  // namespace gpuacct::accounts
