#include "daily_gpu_hours.h"

#include <algorithm>

#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "gpuacct/products/resolver.h"

namespace gpuacct {
namespace {

std::optional<Fraction> times(const std::optional<Fraction>& left, const std::optional<Fraction>& right) {
  return left && right ? std::optional(*left * *right) : std::nullopt;
}

std::vector<Interval> days_of(const Cluster& cluster, Interval period, const Terms& terms) {
  if (terms.lifetimes.contains(cluster.name)) period = period.clip(terms.lifetimes.at(cluster.name));
  // No history is expected of an outage, and its time is known to be unavailable.
  IntervalSet known = cluster.history.coverage;
  known.add(Downtime(terms.outages, cluster.name).of_cluster());
  std::vector<Interval> days;
  for (const Interval covered : known.inside(period)) {
    std::vector<Instant> cuts = rate_changes(terms.rates);
    for (Instant at = covered.start; at < covered.end;) cuts.push_back(at = terms.zone.day_of(at).end);
    for (const Interval part : cut_at(covered, cuts)) days.push_back(part);
  }
  return days;
}

}  // namespace

template <typename Visit>
void DailyGpuHours::each_day(const Card& card, Interval when, const Visit& visit) {
  std::vector<Entry>& entries = entries_[card];
  entries.resize(days_.size());
  auto each = std::ranges::upper_bound(days_, when.start, {}, &Interval::end);
  for (; each != days_.end() && each->start < when.end; ++each)
    visit(entries[static_cast<std::size_t>(each - days_.begin())], when.clip(*each));
}

DailyGpuHours::DailyGpuHours(const Cluster& cluster, Interval period, Instant now, const Terms& terms, Filter& filter)
    : cluster_(cluster),
      terms_(terms),
      downtime_(terms.outages, cluster.name),
      parts_(cluster, period, terms.hosts, filter),
      days_(days_of(cluster, period.clip({.end = now}), terms)) {
  if (!is_rented()) add_capacity(period, filter);
  add_unbilled(period, filter);
}

void DailyGpuHours::add_capacity(Interval period, Filter& filter) {
  for (const Capacity& capacity : capacity_of(cluster_, period, terms_.hosts)) {
    if (capacity.cards) counted_nodes_.insert(capacity.node);
    if (!filter.keeps_nodes(capacity.node) || !filter.keeps_product(capacity.product)) continue;
    owned_.insert(capacity.product);
    each_day(capacity.product, capacity.when, [&](Entry& entry, Interval part) {
      (capacity.cards ? nodes_by_source_[capacity.source] : uncounted_).insert(capacity.node.str());
      const Seconds out = downtime_.within(part, capacity.node);
      add_known(entry.owned, times(capacity.cards, part.length()));
      entry.unavailable += capacity.cards.value_or(0) * out + capacity.unavailable * (part.length() - out);
      if (capacity.cards) entry.sources.insert(capacity.source);
    });
  }
  if (!traits_of(cluster_.platform).has_accounting) return;
  // Cards that proxy jobs held for another cluster's workloads count as owned by that cluster for that time.
  Resolver resolver(cluster_, terms_.hosts);
  for (const Usage& job : cluster_.history.stand_ins) {
    resolver.each_stretch(job, period, [&](Interval when, std::span<const Share> shares) {
      for (const Share& share : shares) {
        if (!filter.keeps_nodes(job.nodes) || !filter.keeps_product(share.gpu.product)) continue;
        each_day(account_for(share.gpu.product), when,
                 [&](Entry& entry, Interval part) { add_known(entry.owned, times(share.cards(), -part.length())); });
      }
    });
  }
}

/// A machine that is switched off and pays nothing has no charge, and still keeps its cards from others.
void DailyGpuHours::add_unbilled(Interval period, Filter& filter) {
  Resolver resolver(cluster_, terms_.hosts);
  for (const Interval free : terms_.stopped_unbilled.inside(period)) {
    for (const Usage& usage : cluster_.history.usage) {
      if (!usage.stopped || !filter.keeps_nodes(usage.nodes)) continue;
      resolver.each_stretch(usage, free, [&](Interval when, std::span<const Share> shares) {
        const Seconds outage = downtime_.within(when, usage.nodes);
        for (const Share& share : shares) {
          if (filter.keeps_product(share.gpu.product))
            add({.usage = &usage, .when = when, .outage = outage, .share = &share, .relief = {.billable = false}});
        }
      });
    }
  }
}

/// A job may know its cards less exactly than the nodes do.
DailyGpuHours::Card DailyGpuHours::account_for(const Card& card) {
  if (!card || owned_.contains(card)) return card;
  const auto agrees = [&](const Card& other) { return other && other->agrees(*card); };
  return std::ranges::count_if(owned_, agrees) == 1 ? *std::ranges::find_if(owned_, agrees) : card;
}

/// True if the cards of these nodes are known, or the nodes are not named.
bool DailyGpuHours::is_counted(Symbol nodes) {
  const auto [entry, is_new] = counted_lists_.try_emplace(nodes, true);
  if (!is_new) return entry->second;
  const std::vector<std::string> hosts = expand_hostlist(nodes.str());
  const auto counted = [&](const std::string& host) { return counted_nodes_.contains(Symbol(host)); };
  // A job's other nodes may have no GPUs.
  entry->second = hosts.empty() || std::ranges::any_of(hosts, counted);
  if (!entry->second) uncounted_.insert(hosts.begin(), hosts.end());
  return entry->second;
}

DailyGpuHours::Card DailyGpuHours::add(const Charge& charge) {
  const auto lent = cluster_.history.lent.find(charge.usage->nodes);
  const bool owned_while_held =
      is_rented() || (lent != cluster_.history.lent.end() && lent->second.overlap(charge.when) > 0);
  if (owned_while_held) owned_.insert(charge.share->gpu.product);
  const Card card = account_for(charge.share->gpu.product);
  const std::optional<Fraction> kept = part_of(charge);
  if (kept == 0) return card;
  const bool counted = owned_while_held || (is_counted(charge.usage->nodes) && owned_.contains(card));
  const auto cards = times(charge.share->cards(), kept);
  each_day(card, charge.when, [&](Entry& entry, Interval part) {
    const Seconds billed = part.length() - (charge.outage == 0 ? 0 : downtime_.within(part, charge.usage->nodes));
    add_known(charge.relief.billable ? entry.sold : entry.not_billable, times(cards, billed));
    if (!counted) entry.owned.reset();
    if (!owned_while_held) return;
    add_known(entry.owned, times(cards, part.length()));
    entry.unavailable += cards.value_or(0) * (part.length() - billed);
  });
  return card;
}

Seconds DailyGpuHours::length() const {
  Seconds total = 0;
  for (const Interval each : days_) total += each.length();
  return total;
}

std::vector<Occupancy> DailyGpuHours::finish(Notes& notes) const {
  const std::string& name = cluster_.name.str();
  const auto in_hours = [](const std::optional<Fraction>& seconds) { return times(seconds, Fraction(1, hour)); };
  std::vector<Occupancy> rows;
  std::set<std::string> oversold;
  std::set<std::string> unowned;
  for (const auto& [card, entries] : entries_) {
    const std::string product = card ? card->name.str() : "unknown GPUs";
    for (std::size_t index = 0; index < days_.size(); ++index) {
      Entry entry = entries[index];
      std::optional<Fraction> unsold;
      if (!owned_.contains(card)) entry.owned.reset();
      if (!entry.owned) unowned.insert(product);
      if (entry.owned && entry.sold && entry.not_billable) {
        // Cards that were held must have existed and been available, even if the recorded capacity is less.
        const Fraction held = *entry.sold + *entry.not_billable;
        if (held > *entry.owned) oversold.insert(product);
        entry.owned = std::max(*entry.owned, held);
        entry.unavailable = std::min(entry.unavailable, *entry.owned - held);
        unsold = *entry.owned - held - entry.unavailable;
      }
      const auto rate = card_rate(cluster_, card, days_[index].start, terms_.rates);
      rows.push_back({&cluster_,
                      card,
                      days_[index],
                      {in_hours(entry.owned), in_hours(entry.sold), in_hours(unsold),
                       entry.owned ? in_hours(entry.unavailable) : std::nullopt, in_hours(entry.not_billable),
                       unsold == 0 ? unsold : times(in_hours(unsold), rate)},
                      entry.sources});
    }
  }
  for (const auto& [source, nodes] : nodes_by_source_) {
    if (source == CapacitySource::history) continue;
    notes.note({"no-capacity-history", cluster_.name},
               "{}: there is no history of the capacity of {}, so {} stands for it", name,
               describe_hosts({nodes.begin(), nodes.end()}),
               source == CapacitySource::snapshot ? "the snapshot" : "the hostname table");
  }
  parts_.report(notes);
  if (!unowned.empty()) {
    notes.incomplete(
        {"unknown-card-count", cluster_.name},
        "{}: the hours owned of {} are unknown; add a snapshot of the nodes, or state 'gpus' in the hostname table{}",
        name, join(unowned, ", "),
        uncounted_.empty() ? "" : " for " + describe_hosts({uncounted_.begin(), uncounted_.end()}));
  }
  if (!oversold.empty()) {
    notes.incomplete({"held-exceeds-capacity", cluster_.name},
                     "{}: on some days more of {} was held than the nodes are known to have had, so the hours owned "
                     "are too few; 'gpuacct audit' names the nodes, or state their 'gpus' in the hostname table",
                     name, join(oversold, ", "));
  }
  return rows;
}

}  // namespace gpuacct
