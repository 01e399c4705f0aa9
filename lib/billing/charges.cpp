#include "gpuacct/billing/charges.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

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
        visit_(std::move(visit)),
        has_accounting_(traits_of(cluster.platform).has_accounting),
        has_machines_(traits_of(cluster.platform).bills_gpus_alone),
        has_additive_(std::ranges::any_of(terms.rates.rates(), &Rate::additive)),
        has_qos_(std::ranges::any_of(terms.rates.rates(), [](const Rate& rate) { return !rate.qos.empty(); })),
        rounding_(terms.rounding_by_platform.contains(cluster.platform)
                      ? terms.rounding_by_platform.at(cluster.platform)
                      : terms.rounding) {}

  [[nodiscard]] bool has_additive() const { return has_additive_; }

  /// Prices one of the shares. The index one past the last share stands for the workload's CPUs and memory.
  void price(const Usage& usage, Interval when, std::span<const Share> shares, std::size_t part) {
    const Share* const share = part < shares.size() ? &shares[part] : nullptr;
    const Fraction weight = share == nullptr ? 1 : weight_of(*share, shares);
    while (!when.empty()) {
      const Liability& liability = liability_of(usage.project, when.start);
      const auto [split, split_until] = splits_.at(usage, when.start);
      Charge charge{.usage = &usage,
                    .share = share,
                    .part = part,
                    .quote = quote(goods_of(usage, share, liability), when.start),
                    .relief = liability.relief,
                    .payer = liability.payer,
                    .stakes = liability.stakes,
                    .split = split};
      charge.terms_hold = charge.quote.holds.clip(liability.holds);
      const bool is_covered = share == nullptr && !adds_cpus(shares, liability, when.start, charge);
      charge.when = {when.start, std::min({when.end, charge.terms_hold.end, split_until})};
      when.start = charge.when.end;
      if (is_covered) continue;
      measure(weight, charge);
      const Quote& quote = charge.quote;
      const bool is_in_doubt = charge.lacks != Lack::nothing ||
                               (has_accounting_ && (quote.of_qos != nullptr || quote.of_partition != nullptr));
      if (charge.units.count.is_zero() && (share != nullptr || !is_in_doubt)) continue;
      waive(charge);
      charge.outage = downtime_.within(charge.when, usage.nodes);
      visit_(charge);
    }
  }

 private:
  [[nodiscard]] Goods goods_of(const Usage& usage, const Share* share, const Liability& liability) const {
    Goods goods =
        Goods::of(cluster_.name, cluster_.platform, usage.partition, share == nullptr ? nullptr : &share->gpu);
    goods.project_class = liability.project_class;
    if (has_qos_) goods.qos = usage.request->treatment.qos;
    goods.is_accounted = true;
    return goods;
  }

  /// Whether the CPUs of work with these GPUs are charged separately. They are not if the rate is per Slurm's billing,
  /// which includes them.
  bool adds_cpus(std::span<const Share> shares, const Liability& liability, Instant at, Charge& charge) {
    if (shares.empty()) return true;
    bool is_weighed = false;
    for (const Share& share : shares) {
      const Quote own = quote(goods_of(*charge.usage, &share, liability), at);
      charge.terms_hold = charge.terms_hold.clip(own.holds);
      is_weighed = is_weighed || (own.rate != nullptr && own.rate->per_billing);
    }
    const auto adds = [](const Rate* rate) { return rate != nullptr && rate->additive; };
    if (!adds(charge.quote.rate)) charge.quote.rate = nullptr;
    return !is_weighed && (adds(charge.quote.rate) || adds(charge.quote.of_qos) || adds(charge.quote.of_partition));
  }

  /// Gives the charge its units. If its record lacks what the rate counts, it is left without a rate.
  void measure(const Fraction& weight, Charge& charge) {
    const Request& request = *charge.usage->request;
    const Share* const share = charge.share;
    const Rate*& rate = charge.quote.rate;
    if (rate != nullptr && rate->per_billing && !request.billing) {
      if (share != nullptr || !shows_billing(charge.usage->batch)) charge.lacks = Lack::billing;
      rate = nullptr;
    } else if (rate != nullptr && share == nullptr && has_machines_ &&
               ((rate->cpus && request.vm.cpus.is_zero()) || (rate->memory && request.vm.memory.is_zero()))) {
      charge.lacks = Lack::machine_size;
      rate = nullptr;
    }
    charge.rounding = rate != nullptr ? rate->rounding.value_or(rounding_) : rounding_;
    if (rate == nullptr) {
      if (share != nullptr) charge.units = {share->cards().value_or(share->units)};
    } else if (rate->per_billing) {
      charge.units = {request.billing.value_or(0) * weight, Driver::billing};
    } else {
      charge.units = units_of(*rate, share, request, weight);
    }
  }

  /// Slurm leaves out `billing=0`. So a job without GPUs may lack the field, if other jobs of its batch have it.
  bool shows_billing(std::uint32_t batch) {
    if (!batches_with_billing_) {
      batches_with_billing_.emplace();
      for (const Usage& usage : cluster_.history.usage) {
        if (usage.request->billing) batches_with_billing_->insert(std::uint32_t{usage.batch});
      }
    }
    return batches_with_billing_->contains(batch);
  }

  void waive(Charge& charge) const {
    const Rate* const rate = charge.quote.rate;
    const std::vector<Symbol>& states = rate != nullptr && rate->waive ? *rate->waive : terms_.waive;
    if (states.empty() || !has_accounting_ || !charge.relief.billable) return;
    const Symbol outcome = charge.usage->request->treatment.outcome;
    if (outcome.empty() && charge.lacks == Lack::nothing) charge.lacks = Lack::outcome;
    if (std::ranges::count(states, outcome) > 0) charge.relief = {.billable = false, .waived = outcome};
  }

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
    const Units units = share == nullptr && has_machines_
                            ? units_for(rate, share, request.vm.cpus, request.vm.memory)
                            : units_for(rate, share, request.cpus * weight, request.memory * weight);
    return known.emplace_back(sizing, units).second;
  }

  /// The reference is valid until the next call.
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
  bool has_accounting_;
  bool has_machines_;
  bool has_additive_;
  bool has_qos_;  ///< Some rate names a QOS. If none does, one quote serves every QOS.
  Rounding rounding_;
  std::optional<std::unordered_set<std::uint32_t>> batches_with_billing_;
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
  // What one of the scheduler's units is worth. The CPU and memory ratios are rounded up to a multiple of it.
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
    if ((shares.empty() || pricer_->has_additive()) && filter.values().products.empty())
      pricer_->price(usage, when, shares, shares.size());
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
