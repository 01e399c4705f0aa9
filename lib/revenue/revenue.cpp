#include "gpuacct/revenue/revenue.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <tuple>

#include "daily_gpu_hours.h"
#include "gpuacct/base/hostlist.h"
#include "gpuacct/billing/invoice.h"

namespace gpuacct {
namespace {

using Card = DailyGpuHours::Card;
/// What tells an invoice's lines apart: the project, the item and the price.
using Line = std::tuple<Symbol, Symbol, Price>;
/// Each product's weight in one invoice line.
struct Weights {
  std::map<Card, Fraction> cards;
  Fraction elsewhere;  ///< Of jobs' other nodes, which were not asked for.
};

Fraction charge_weight(const Charge& charge) {
  return charge.units.count * charge.billed() * (charge.relief.billable ? 1 - charge.relief.discount : 0);
}

/// Shares out an amount in whole cents, so that none is lost.
void share_out(const Fraction& amount, const Weights& weights, std::map<Card, Revenue>& rows) {
  Fraction total = weights.elsewhere;
  for (const auto& [card, weight] : weights.cards) total += weight;
  Fraction passed;
  Fraction given;
  for (const auto& [card, weight] : weights.cards) {
    passed += weight;
    const Fraction due = total.is_zero() ? amount : (amount * passed / total).rounded(2);
    std::optional<Fraction>& revenue = rows[card].revenue;
    revenue = revenue.value_or(0) + due - given;
    given = due;
  }
}

/// The cost of each of the cluster's priced lines, less the discounts on it.
std::map<Line, Fraction> net_costs(const std::vector<InvoiceLine>& lines, Symbol cluster) {
  std::map<Line, Fraction> costs;

  for (const InvoiceLine& line : lines) {
    if (!line.rate || !line.cost || line.cluster != cluster || line.cause != Cause::none) continue;
    const bool is_own = line.kind == LineKind::usage;
    costs[{line.project, is_own ? line.item : line.parent.item, line.parent.rate.value_or(*line.rate)}] +=
        line.cost->amount();
  }
  return costs;
}

/// Returns a copy of `filter` to choose jobs with. `filter` itself is shown their nodes one by one, since it would
/// otherwise warn that it kept a whole job, while revenue splits jobs by node.
Filter copy_for_jobs(const Cluster& cluster, Filter& filter) {
  std::set<Symbol> lists;
  for (const Usage& usage : cluster.history.usage) lists.insert(usage.nodes);
  for (const Symbol list : lists) {
    for (const std::string& host : expand_hostlist(list.str())) filter.keeps_nodes(Symbol(host));
  }
  return filter;
}

std::map<Card, Revenue> revenue_of_cluster(const Cluster& cluster, Interval period, Instant now, const Terms& terms,
                                           Filter& filter, Notes& notes, const std::vector<InvoiceLine>* billed) {
  DailyGpuHours daily(cluster, period, now, terms, filter);
  std::optional<Filter> copy;
  Filter& jobs = filter.values().nodes.empty() ? filter : copy.emplace(copy_for_jobs(cluster, filter));
  std::map<Card, Revenue> rows;
  std::map<Line, Weights> lines;
  std::set<Card> unknown;
  each_charge(cluster, period, terms, jobs, [&](const Charge& charge) {
    if (charge.share == nullptr) {
      // The line of a rate per billing also has the jobs without GPUs, which no card has earned.
      if (const Rate* const rate = charge.quote.rate; rate != nullptr && rate->for_any_work)
        lines[{charge.usage->project, rate->item, rate->price}].elsewhere += charge_weight(charge);
      return;
    }
    if (!filter.keeps_product(charge.share->gpu.product)) return;
    const Card card = daily.add(charge);
    if (charge.billed() == 0) return;
    const std::optional<Fraction> part = daily.part_of(charge);
    if (const Rate* const rate = charge.quote.rate) {
      const Fraction weight = charge_weight(charge);
      Weights& weights = lines[{charge.usage->project, rate->item, rate->price}];
      if (part != 0) weights.cards[card] += weight * part.value_or(1);
      weights.elsewhere += weight * (1 - part.value_or(1));
      if (!part && !weight.is_zero()) unknown.insert(card);
    } else if (charge.relief.billable && part != 0) {
      add_known(rows[card].unpriced_hours,
                part ? charge.share->gpu.cards(to_hours(*part * charge.share->units * charge.billed())) : std::nullopt);
    }
  });
  const std::vector<InvoiceLine> priced = make_invoice({&cluster, 1}, period, terms, jobs, notes);
  for (const auto& [line, cost] : net_costs(billed != nullptr ? *billed : priced, cluster.name)) {
    if (lines.contains(line)) share_out(cost, lines.at(line), rows);
  }
  for (const Occupancy& allocation : daily.finish(notes)) {
    Revenue& row = rows[allocation.product];
    row.hours += allocation.hours;
    row.sources.insert(allocation.sources.begin(), allocation.sources.end());
  }
  for (auto& [card, row] : rows) {
    row.cluster = &cluster;
    row.product = card;
    if (!row.revenue && row.unpriced_hours == 0) row.revenue = 0;
    if (unknown.contains(card)) row.revenue.reset();
    if (row.hours.owned && daily.length() > 0) row.cards = *row.hours.owned / to_hours(daily.length());
  }
  return rows;
}

}  // namespace

OwnedHours& OwnedHours::operator+=(const OwnedHours& other) {
  for (const auto field : {&OwnedHours::owned, &OwnedHours::sold, &OwnedHours::unsold, &OwnedHours::unavailable,
                           &OwnedHours::not_billable, &OwnedHours::unsold_value}) {
    add_known(this->*field, other.*field);
  }
  return *this;
}

std::vector<Occupancy> occupancy_of(std::span<const Cluster> clusters, Interval period, Instant now, const Terms& terms,
                                    Filter& filter, Notes& notes) {
  std::vector<Occupancy> rows;
  for (const Cluster& cluster : clusters) {
    DailyGpuHours daily(cluster, period, now, terms, filter);
    each_charge(cluster, period, terms, filter, [&](const Charge& charge) {
      if (charge.share != nullptr) daily.add(charge);
    });
    std::ranges::move(daily.finish(notes), std::back_inserter(rows));
  }
  return rows;
}

std::vector<Revenue> revenue_of(std::span<const Cluster> clusters, Interval period, Instant now, const Terms& terms,
                                Filter& filter, Notes& notes, const std::vector<InvoiceLine>* billed) {
  std::vector<Revenue> rows;
  for (const Cluster& cluster : clusters) {
    for (auto& [card, row] : revenue_of_cluster(cluster, period, now, terms, filter, notes, billed))
      rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace gpuacct
