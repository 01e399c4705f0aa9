#include <map>
#include <tuple>

#include "gpuacct/billing/invoice.h"

/// Dividing lines into shares, and adding them up.
namespace gpuacct {

std::vector<InvoiceLine> shares_of(const InvoiceLine& whole, const Stakes& stakes) {
  std::vector<Fraction> weights;
  for (const Stake& stake : stakes) weights.push_back(stake.share);
  const std::vector<Money> costs = whole.cost.value_or(Money()).divided(weights);
  std::vector<InvoiceLine> lines(stakes.size(), whole);
  for (std::size_t index = 0; index < lines.size(); ++index) {
    InvoiceLine& line = lines[index];
    line.payer = stakes[index].payer;
    line.share = stakes[index].share;
    line.hours = whole.hours * line.share;
    line.exact_hours = whole.exact_hours * line.share;
    if (whole.gpu_hours) line.gpu_hours = *whole.gpu_hours * line.share;
    if (whole.cost) line.cost = costs[index];
  }
  return lines;
}

void add_line(InvoiceLine& total, const InvoiceLine& line, int sign) {
  total.hours += line.hours * sign;
  total.exact_hours += line.exact_hours * sign;
  add_known(total.gpu_hours, line.gpu_hours ? std::optional(*line.gpu_hours * sign) : std::nullopt);
  if (total.cost && line.cost) *total.cost += sign > 0 ? *line.cost : -*line.cost;
  total.charged.widen(line.charged);
}

std::vector<InvoiceLine> difference(const std::vector<InvoiceLine>& owed, const std::vector<InvoiceLine>& billed,
                                    const std::map<Symbol, Symbol>& renamed) {
  // Lines of hours are told apart by their key alone, and the rest also by their kind. Refunds for different days of
  // one workload stay apart, since one line for both would claim the days between them too.
  std::map<std::tuple<LineKey, std::string, LineKind, Symbol, Interval>, InvoiceLine> totals;
  const auto add = [&](const InvoiceLine& line, int sign) {
    const LineKey key = key_of(line).after(renamed);
    const auto [entry, is_new] = totals.try_emplace(
        {key, line.currency, line.has_hours() ? LineKind::usage : line.kind, line.subject, line.refunded_time()}, line);
    InvoiceLine& total = entry->second;
    if (is_new) {
      total.cluster = key.cluster;
      total.gpu_hours = total.exact_hours = total.hours = 0;
      if (total.cost) total.cost = Money();
      total.posting = {};
    }
    add_line(total, line, sign);
  };
  for (const InvoiceLine& line : owed) add(line, 1);
  for (const InvoiceLine& line : billed) add(line, -1);

  std::vector<InvoiceLine> lines;
  for (auto& [key, line] : totals) {
    // A share keeps the difference of its costs, or the shares would no longer add up to the cent.
    if (line.rate && line.share == 1) line.cost = Money::charge(line.hours, *line.rate);
    if (!line.hours.is_zero() || !line.cost.value_or(Money()).is_zero()) lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace gpuacct
