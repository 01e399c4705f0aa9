#include "gpuacct/billing/charges.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "gpuacct/products/resolver.h"
#include "splits.h"

namespace gpuacct {
namespace {

/// All that `units_for` looks at, beside the request.
struct Sizing {
  const Rate* rate;
  std::optional<Fraction> worth;
  std::optional<Fraction> units;  ///< Nothing for work without a GPU.
  Fraction weight;

  friend bool operator==(const Sizing&, const Sizing&) = default;
};

}  // namespace

class Charges::Pricer {
 public:
  Pricer(const Cluster& cluster, const Terms& terms, std::function<void(const Charge&)> visit)
      : cluster_(cluster),
        terms_(terms),
        downtime_(terms.outages, cluster.name),
        splits_(cluster, terms.split_by),
        visit_(std::move(visit)) {}

  void price(const Usage& usage, Interval when, std::span<const Share> shares, std::size_t part) {
    const Share* const share = shares.empty() ? nullptr : &shares[part];
    const Fraction weight = share == nullptr ? 1 : weight_of(*share, shares);
    const Goods goods =
        Goods::of(cluster_.name, cluster_.platform, usage.partition, share == nullptr ? nullptr : &share->gpu);
    while (!when.empty()) {
      const Liability& liability = liability_of(usage.project, when.start);
      const auto [split, split_until] = splits_.at(usage, when.start);
      Charge charge{.usage = &usage,
                    .share = share,
                    .part = part,
                    .quote = quote(goods, when.start),
                    .relief = liability.relief,
                    .payer = liability.payer,
                    .split = split};
      charge.when = {when.start, std::min({when.end, charge.quote.holds.end, liability.holds.end, split_until})};
      when.start = charge.when.end;
      if (charge.quote.rate != nullptr) {
        charge.units = units_of(*charge.quote.rate, share, *usage.request, weight);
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

  /// Many records have one size, and exact division is slow.
  Units units_of(const Rate& rate, const Share* share, const Request& request, const Fraction& weight) {
    const Sizing sizing{&rate, share != nullptr ? share->gpu.worth : std::nullopt,
                        share != nullptr ? std::optional(share->units) : std::nullopt, weight};
    auto& known = units_[&request];
    const auto found = std::ranges::find(known, sizing, &std::pair<Sizing, Units>::first);
    if (found != known.end()) return found->second;
    return known.emplace_back(sizing, units_for(rate, share, request.cpus * weight, request.memory * weight)).second;
  }

  /// It lasts until the next call.
  const Liability& liability_of(Symbol project, Instant at) {
    std::vector<Liability>& known = liabilities_[project];
    const auto found = std::ranges::find_if(known, [&](const Liability& one) { return one.holds.contains(at); });
    return found != known.end() ? *found : known.emplace_back(terms_.projects.liability(cluster_.name, project, at));
  }

  const Cluster& cluster_;
  const Terms& terms_;
  Downtime downtime_;
  Splits splits_;
  std::function<void(const Charge&)> visit_;
  std::map<Goods, std::vector<Quote>> quotes_;
  std::unordered_map<Symbol, std::vector<Liability>> liabilities_;
  std::unordered_map<const Request*, std::vector<std::pair<Sizing, Units>>> units_;
};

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

Charges::Charges(const Cluster& cluster, const Terms& terms, std::function<void(const Charge&)> on_charge)
    : terms_(terms),
      resolver_(cluster, terms.hosts),
      pricer_(std::make_unique<Pricer>(cluster, terms, std::move(on_charge))) {}

Charges::~Charges() = default;

void Charges::visit(const Usage& usage, Interval period, Filter& filter) {
  if (!usage.when.overlaps(period) || !filter.keeps_project(usage.project) || !filter.keeps_nodes(usage.nodes)) return;
  const auto price = [&](Interval when, std::span<const Share> shares) {
    if (shares.empty() && filter.values().products.empty()) pricer_->price(usage, when, shares, 0);
    for (std::size_t part = 0; part < shares.size(); ++part) {
      if (filter.keeps_product(shares[part].gpu.product)) pricer_->price(usage, when, shares, part);
    }
  };
  if (!usage.stopped) return resolver_.each_stretch(usage, period, price);
  for (const Interval billed : terms_.stopped_unbilled.outside(period)) resolver_.each_stretch(usage, billed, price);
}

void each_charge(const Cluster& cluster, Interval period, const Terms& terms, Filter& filter,
                 const std::function<void(const Charge&)>& visit) {
  Charges charges(cluster, terms, visit);
  for (const Usage& usage : cluster.history.usage) charges.visit(usage, period, filter);
}

}  // namespace gpuacct
