#include "gpuacct/billing/charges.h"

#include <algorithm>
#include <map>

#include "gpuacct/products/resolver.h"
#include "splits.h"

namespace gpuacct {
namespace {

class Pricer {
 public:
  Pricer(const Cluster& cluster, const Terms& terms, const std::function<void(const Charge&)>& visit)
      : cluster_(cluster),
        terms_(terms),
        downtime_(terms.outages, cluster.name),
        splits_(cluster, terms.split_by),
        visit_(visit) {}

  void price(const Usage& usage, Interval when, const Share* share, const Fraction& weight) {
    Goods goods{.cluster = cluster_.name, .platform = cluster_.platform, .partition = usage.partition, .is_gpu = false};
    if (share != nullptr) {
      goods.is_gpu = true;
      goods.product = share->gpu.product;
      goods.profile = share->gpu.profile;
      goods.size_known = share->gpu.worth.has_value();
    }
    while (!when.empty()) {
      Charge charge{.usage = &usage, .share = share, .quote = quote(goods, when.start)};
      charge.relief = terms_.projects.relief(cluster_.name, usage.project, when.start);
      const auto [split, split_until] = splits_.at(usage, when.start);
      charge.split = split;
      charge.when = {when.start, std::min({when.end, charge.quote.holds.end, charge.relief.until, split_until})};
      when.start = charge.when.end;
      if (charge.quote.rate != nullptr) {
        charge.units =
            units_for(*charge.quote.rate, share, usage.request->cpus * weight, usage.request->memory * weight);
      } else if (share != nullptr) {
        charge.units = {share->cards().value_or(share->units)};
      }
      if (charge.units.count.is_zero()) continue;
      charge.outage = downtime_.within(charge.when, usage.nodes);
      visit_(charge);
    }
  }

 private:
  Quote quote(const Goods& goods, Instant at) {
    std::vector<Quote>& known = quotes_[goods];
    const auto found = std::ranges::find_if(known, [&](const Quote& quote) { return quote.holds.contains(at); });
    return found != known.end() ? *found : known.emplace_back(terms_.rates.quote(goods, at));
  }

  const Cluster& cluster_;
  const Terms& terms_;
  Downtime downtime_;
  Splits splits_;
  const std::function<void(const Charge&)>& visit_;
  std::map<Goods, std::vector<Quote>> quotes_;
};

}  // namespace

Fraction weight_of(const Share& share, std::span<const Share> all) {
  if (all.size() == 1) return 1;
  std::optional<Fraction> cards = Fraction();
  Fraction units;
  for (const Share& other : all) {
    add_known(cards, other.cards());
    units += other.units;
  }
  return cards > 0 ? share.cards().value_or(0) / *cards : share.units / units;
}

Units units_for(const Rate& rate, const Share* share, const Fraction& cpus, const Fraction& memory) {
  // What one of the scheduler's units counts for, which is also the step to which the others' ratios go up.
  const Fraction each = share == nullptr || !rate.profile.empty() ? 1 : share->gpu.worth.value_or(1);
  Units units{share == nullptr ? 0 : share->units * each / rate.gpus};
  const auto raise = [&](const Fraction& amount, const std::optional<Fraction>& per_unit, Driver driver) {
    if (per_unit && amount / *per_unit > units.count) units = {amount / *per_unit, driver};
  };
  raise(cpus, rate.cpus, Driver::cpu);
  raise(memory, rate.memory, Driver::memory);
  if (share == nullptr || (!rate.cpus && !rate.memory) || units.count.is_zero()) return units;
  const Fraction step = each == 1 ? 1 : each / rate.gpus;
  units.count = (units.count / step).ceil() * step;
  return units;
}

void each_charge(const Cluster& cluster, Interval period, const Terms& terms, Filter& filter,
                 const std::function<void(const Charge&)>& visit) {
  Resolver resolver(cluster, terms.hosts);
  Pricer pricer(cluster, terms, visit);
  for (const Usage& usage : cluster.usage) {
    if (!usage.when.overlaps(period) || !filter.keeps_project(usage.project) || !filter.keeps_nodes(usage.nodes))
      continue;
    const auto price = [&](Interval when, std::span<const Share> shares) {
      if (shares.empty() && filter.values().products.empty()) pricer.price(usage, when, nullptr, 1);
      for (const Share& share : shares) {
        if (filter.keeps_product(share.gpu.product)) pricer.price(usage, when, &share, weight_of(share, shares));
      }
    };
    if (!usage.stopped) {
      resolver.each_stretch(usage, period, price);
      continue;
    }
    for (const Interval billed : terms.stopped_unbilled.outside(period)) resolver.each_stretch(usage, billed, price);
  }
}

}  // namespace gpuacct
