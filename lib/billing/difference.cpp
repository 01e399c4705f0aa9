#include <map>

#include "gpuacct/billing/invoice.h"

namespace gpuacct {

std::vector<InvoiceLine> difference(const std::vector<InvoiceLine>& owed, const std::vector<InvoiceLine>& billed,
                                    const std::map<Symbol, Symbol>& renamed) {
  std::map<std::pair<LineKey, std::string>, InvoiceLine> totals;
  const auto add = [&](const InvoiceLine& line, const Fraction& sign) {
    const auto [entry, is_new] = totals.try_emplace({key_of(line).after(renamed), line.currency}, line);
    InvoiceLine& total = entry->second;
    if (is_new) {
      total.cluster = entry->first.first.cluster;
      total.gpu_hours = total.exact_hours = total.hours = 0;
    }
    total.hours += line.hours * sign;
    total.exact_hours += line.exact_hours * sign;
    add_known(total.gpu_hours, line.gpu_hours ? std::optional(*line.gpu_hours * sign) : std::nullopt);
  };
  for (const InvoiceLine& line : owed) add(line, 1);
  for (const InvoiceLine& line : billed) add(line, -1);

  std::vector<InvoiceLine> lines;
  for (auto& [key, line] : totals) {
    if (line.hours.is_zero()) continue;
    if (line.rate) line.cost = Money::charge(line.hours, *line.rate);
    lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace gpuacct
