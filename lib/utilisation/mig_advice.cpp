#include "gpuacct/utilisation/mig_advice.h"

#include <algorithm>
#include <array>
#include <set>

#include "gpuacct/billing/charges.h"
#include "gpuacct/catalogue/catalogue.h"
#include "gpuacct/revenue/capacity.h"
#include "gpuacct/revenue/slice_prices.h"
#include "peak_counter.h"
#include "reading_index.h"

namespace gpuacct {
namespace {

using Judgement = std::pair<MigVerdict, std::string>;

std::string percent(const Fraction& part) { return (part * 100).decimal(1) + "%"; }

/// The verdict if the workload's GPUs alone rule out a slice, whatever its readings.
std::optional<Judgement> judge_holding(const WorkloadUse& row) {
  const Fraction devices = std::ranges::max(row.held_spans, {}, &HeldSpan::devices).devices;
  if (!row.profile.empty() || row.use.shared)
    return {
        {MigVerdict::not_whole, row.use.shared ? "it shares its card" : "it has a " + row.profile.str() + " already"}};
  if (devices > 1) return {{MigVerdict::several_gpus, fmt::format("it has {} GPUs", devices.decimal(2))}};
  if (!row.product) return {{MigVerdict::unknown_card, "its product is unknown"}};
  const std::string& name = row.product->name.str();
  if (geometry_of(*row.product) != nullptr) return std::nullopt;
  if (!catalogue::is_listed(*row.product)) return {{MigVerdict::unknown_card, name + " is not in the catalogue"}};
  if (splittable_variants(*row.product).empty()) return {{MigVerdict::no_mig, name + " has no MIG"}};
  return {{MigVerdict::unknown_card, fmt::format("the memory of this {} is unknown", name)}};
}

std::optional<Judgement> judge_readings(const WorkloadUse& row, const Advising& how) {
  const auto too_few = [](std::string reason) { return Judgement{MigVerdict::too_few_readings, std::move(reason)}; };
  if (!row.use.peak) return too_few("its activity was not read");
  if (!row.use.memory) return too_few("its memory was not read");
  Seconds held = 0;
  for (const HeldSpan& span : row.held_spans) held += span.when.length();
  // Slurm reads a step only now and then, so a short one can end before it is seen at work.
  if (row.use.has_step_peaks && held < how.least_read) return too_few("it ran for only " + describe_duration(held));
  for (const auto& [what, read] : {std::pair{"activity", row.activity_read}, {"memory", row.memory_read}}) {
    if (read < how.least_read)
      return too_few(fmt::format("its {} was read for only {}", what, describe_duration(read)));
    if (2 * read < held)
      return too_few(fmt::format("its {} was read for only {} of its time", what, percent({read, held})));
  }
  return std::nullopt;
}

/// The profile that is the whole card frees nothing, so it is never advised.
void choose(Advice& advice, const MigGeometry& geometry, std::int64_t peak_mib, const Fraction& headroom) {
  const Fraction activity = advice.activity.value_or(1);
  const Fraction needed = ((1 + headroom) * peak_mib).ceil();
  const MigShape* roomy = nullptr;
  for (const MigShape& shape : std::span(geometry.shapes).first(geometry.shapes.size() - 1)) {
    if (needed > slice_memory_mib(shape.names.front())) continue;
    roomy = &shape;
    if (activity > Fraction(shape.compute, geometry.compute)) continue;
    advice.shape = &shape;
    advice.reason = fmt::format("it needs {} MiB and {} of the card", needed.decimal(0), percent(activity));
    return;
  }
  const MigShape& largest = geometry.shapes.at(geometry.shapes.size() - 2);
  advice.verdict = roomy == nullptr ? MigVerdict::too_large : MigVerdict::too_busy;
  advice.reason = roomy == nullptr
                      ? fmt::format("it needs {} MiB, and a {} has {}", needed.decimal(0), largest.names.front().str(),
                                    slice_memory_mib(largest.names.front()).value_or(0))
                      : fmt::format("it needs {} of the card, and a {} has {}", percent(activity),
                                    largest.names.front().str(), percent({largest.compute, geometry.compute}));
}

/// What the invoice would charge for the same time, CPUs and memory on the slice.
std::optional<Fraction> cost_on_slice(const WorkloadUse& row, Symbol profile, const Terms& terms) {
  const Share share{{.product = row.product,
                     .cut = Cut::slice(profile),
                     .worth = catalogue::mig_share(row.product, profile),
                     .profile = profile},
                    1};
  Fraction cost;
  for (const HeldSpan& span : row.held_spans) {
    Goods goods{row.cluster->name, row.cluster->platform, span.partition, true, row.product, profile};
    goods.project_class = terms.projects.liability(row.cluster->name, row.project, span.when.start).project_class;
    for (Interval rest = span.when; !rest.empty() && !span.paid.is_zero();) {
      const Quote quote = terms.rates.quote(goods, rest.start);
      if (quote.rate == nullptr || quote.of_qos != nullptr) return std::nullopt;
      const Interval part = rest.clip(quote.holds);
      const Fraction hours = to_hours(Fraction(part.length(), span.when.length()) * span.billed).rounded(9);
      cost +=
          hours * units_for(*quote.rate, &share, span.cpus, span.memory).count * quote.rate->price.per_hour * span.paid;
      rest.start = part.end;
    }
  }
  return cost.rounded(2);
}

std::optional<Fraction> cost_of(const WorkloadUse& row) {
  Fraction cost;
  for (const HeldSpan& span : row.held_spans) {
    if (!span.list_price && !span.paid.is_zero()) return std::nullopt;
    cost += to_hours(span.list_price.value_or(0) * span.paid * span.billed);
  }
  return cost.rounded(2);
}

std::optional<std::int64_t> fewest_per_node(const MigPlan& plan, const std::set<Symbol>& nodes, Interval period,
                                            const HostTable& hosts) {
  std::optional<std::int64_t> fewest;
  for (const Capacity& capacity : capacity_of(*plan.cluster, period, hosts)) {
    if (!nodes.contains(capacity.node) || !capacity.product || !capacity.product->agrees(plan.product)) continue;
    const std::int64_t cards = capacity.cards.value_or(0).to_integer();
    if (cards > 0) fewest = std::min(fewest.value_or(cards), cards);
  }
  return fewest;
}

/// The time for which the saving is known. The resale is worked out for the same time. It is the time with history or
/// readings, except where every candidate had too few readings or an unidentified card.
IntervalSet time_judged(const MigPlan& plan, std::span<const Advice> advice) {
  IntervalSet known = plan.cluster->history.coverage;
  for (const Reading& reading : plan.cluster->history.readings) {
    if (reading.gauge != Gauge::cpu && !reading.workload.empty())
      each_slot(reading, [&](Interval when, std::int64_t) { known.add(when); });
  }
  IntervalSet judged;
  IntervalSet unjudged;
  for (const Advice& each : advice) {
    const WorkloadUse& row = each.workload;
    if (row.cluster != plan.cluster || (row.product && !row.product->agrees(plan.product))) continue;
    if (each.verdict == MigVerdict::several_gpus || each.verdict == MigVerdict::not_whole) continue;
    const bool is_open = each.verdict == MigVerdict::too_few_readings || each.verdict == MigVerdict::unknown_card;
    // What is saved under another name of the card is in that name's plan.
    if (!is_open && row.product != plan.product) continue;
    for (const HeldSpan& span : row.held_spans) (is_open ? unjudged : judged).add(span.when);
  }
  judged.add(known.without(unjudged));
  return judged;
}

void value_freed_cards(MigPlan& plan, const IntervalSet& judged, Interval period, const Terms& terms, Notes& notes) {
  const IntervalSet open = IntervalSet(period).without(Downtime(terms.outages, plan.cluster->name).of_cluster());
  const IntervalSet counted = open.intersection(judged);
  plan.list_value = 0;
  for (const Interval part : cut_at(period, rate_changes(terms.rates))) {
    const Fraction hours = to_hours(counted.overlap(part));
    if (hours.is_zero()) continue;
    const auto rate = card_rate(*plan.cluster, plan.product, part.start, terms.rates);
    add_known(plan.list_value, rate ? std::optional(*rate * hours * plan.cards_freed()) : std::nullopt);
  }
  if (counted.overlap(period) == open.overlap(period)) return;
  notes.warn({"too-few-readings", plan.cluster->name},
             "{}: the plan for {} is for {} of the period's {} hours, because the rest has too few readings",
             plan.cluster->name.str(), plan.product.name.str(), to_hours(counted.overlap(period)).decimal(2),
             to_hours(open.overlap(period)).decimal(2));
}

void fill(MigPlan& plan, const std::vector<const Advice*>& fitting, Interval period, const Terms& terms) {
  PeakCounter cards;
  std::map<const MigShape*, PeakCounter> slices;
  std::set<Symbol> nodes;
  for (const Advice* advice : fitting) {
    add_known(plan.saving, advice->saving());
    for (const HeldSpan& span : advice->workload.held_spans) {
      cards.add(span.when);
      slices[advice->shape].add(span.when);
      nodes.insert(span.nodes);
    }
  }
  std::map<const MigShape*, std::int64_t> demand;
  for (const auto& [shape, counter] : slices) demand[shape] = counter.peak();
  plan.workloads = std::ssize(fitting);
  plan.cards_now = cards.peak();
  plan.layouts = pack(*geometry_of(plan.product), demand);
  plan.cards_per_node = fewest_per_node(plan, nodes, period, terms.hosts);
}

}  // namespace

std::string to_string(MigVerdict verdict) {
  constexpr std::array names{"fits",   "too-large",        "too-busy",  "several-gpus",
                             "no-mig", "too-few-readings", "not-whole", "unknown-card"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::optional<Fraction> Advice::saving() const {
  return cost && slice_cost ? std::optional(*cost - *slice_cost) : std::nullopt;
}

std::vector<Advice> advise(std::vector<WorkloadUse> workloads, const Advising& how, const Terms& terms) {
  std::vector<Advice> all;
  all.reserve(workloads.size());
  for (WorkloadUse& each : workloads) {
    Advice& advice = all.emplace_back(Advice{.workload = std::move(each)});
    const WorkloadUse& row = advice.workload;
    advice.activity = row.use.has_step_peaks ? row.use.peak : row.use.p95();
    advice.cost = cost_of(row);
    auto judgement = judge_holding(row);
    if (!judgement) judgement = judge_readings(row, how);
    if (judgement) {
      std::tie(advice.verdict, advice.reason) = *judgement;
    } else if (row.product && row.use.memory) {
      choose(advice, *geometry_of(*row.product), row.use.memory->mib, how.headroom);
    }
    if (advice.shape != nullptr) advice.slice_cost = cost_on_slice(row, advice.shape->names.front(), terms);
  }
  return all;
}

std::optional<Fraction> MigPlan::resale() const {
  return list_value ? std::optional((*list_value * occupancy).rounded(2)) : std::nullopt;
}

std::optional<Fraction> MigPlan::net() const {
  const auto gain = resale();
  return gain && saving ? std::optional(*gain - *saving) : std::nullopt;
}

std::optional<Fraction> MigPlan::break_even() const {
  return saving && list_value && *list_value > 0 ? std::optional(*saving / *list_value) : std::nullopt;
}

std::vector<MigPlan> plan_mig(std::span<const Advice> advice, Interval period, const Advising& how, const Terms& terms,
                              Notes& notes) {
  std::map<std::pair<const Cluster*, Product>, std::vector<const Advice*>> groups;
  for (const Advice& each : advice) {
    if (each.shape != nullptr && each.workload.product)
      groups[{each.workload.cluster, *each.workload.product}].push_back(&each);
  }
  std::vector<MigPlan> plans;
  for (const auto& [key, fitting] : groups) {
    plans.push_back({.cluster = key.first, .product = key.second, .occupancy = how.occupancy});
    fill(plans.back(), fitting, period, terms);
    value_freed_cards(plans.back(), time_judged(plans.back(), advice), period, terms, notes);
    if (plans.back().cards_freed() > 0) continue;
    notes.note({"mig-frees-no-card", key.first->name},
               "{}: splitting {} frees no card, because too few of the workloads that fit ran at once",
               key.first->name.str(), key.second.name.str());
  }
  return plans;
}

}  // namespace gpuacct
