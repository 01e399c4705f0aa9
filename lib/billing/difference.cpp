#include <tuple>

#include "gpuacct/billing/invoice.h"

namespace gpuacct {

std::vector<InvoiceLine> difference(const std::vector<InvoiceLine>& owed, const std::vector<InvoiceLine>& billed,
                                    const std::map<Symbol, Symbol>& renamed) {
  std::map<std::tuple<Symbol, Symbol, Symbol, Symbol, std::optional<Price>, std::string>, InvoiceLine> totals;
  const auto add = [&](const InvoiceLine& line, const Fraction& sign) {
    const Symbol cluster = renamed.contains(line.cluster) ? renamed.at(line.cluster) : line.cluster;
    const auto [entry, is_new] =
        totals.try_emplace({cluster, line.project, line.split, line.item, line.rate, line.currency}, line);
    InvoiceLine& total = entry->second;
    if (is_new) {
      total.cluster = cluster;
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

void filter_lines(std::vector<InvoiceLine>& lines, Filter& filter) {
  std::erase_if(lines, [&](const InvoiceLine& line) {
    return !filter.keeps_cluster(line.cluster) || !filter.keeps_project(line.project) ||
           !filter.keeps_product(line.product);
  });
}

}  // namespace gpuacct
