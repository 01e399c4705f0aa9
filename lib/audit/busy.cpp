#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>

#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/time.h"
#include "overfill.h"
#include "tests.h"

/// The part of the test `held` that looks for a card that is busy in the readings and has no holder.
namespace gpuacct::audit {
namespace {

/// A card that nobody uses still shows a little activity.
constexpr std::int64_t busy_level = millionths / 10;

/// What a reading is about: a workload with its project, or else a node.
struct Place {
  Symbol project;
  Symbol workload;
  Symbol node;

  friend auto operator<=>(const Place&, const Place&) = default;
};

using Times = std::map<Place, IntervalSet>;

/// A node's cards by name, each with its busy time. One card may be read both by its UUID and by its index, so those
/// are kept apart.
using CardTimes = std::array<std::map<std::string_view, IntervalSet>, 2>;

struct Busy {
  Times places;
  std::unordered_map<Symbol, CardTimes> cards;  ///< The busy cards of each place that is a node.
};

void add_busy_time(const Reading& reading, const IntervalSet& asked, IntervalSet& time) {
  for (std::size_t slot = 0; slot < reading.slots.size(); ++slot) {
    if (reading.slots.at(slot).empty() || reading.slots.at(slot).value < busy_level) continue;
    for (const Interval when : asked.inside(reading.when(slot))) time.add(when);
  }
}

Busy busy_times(const Cluster& cluster, const IntervalSet& asked) {
  const auto matters = [&](const Reading& reading) {
    return reading.gauge == Gauge::activity && asked.overlap({reading.start, reading.start + hour}) > 0;
  };
  Busy busy;
  for (const Reading& reading : cluster.history.readings) {
    if (!matters(reading)) continue;
    const bool is_named = !reading.workload.empty();
    add_busy_time(reading, asked,
                  busy.places[is_named ? Place{reading.project, reading.workload} : Place{.node = reading.node}]);
    if (!is_named) busy.cards[reading.node];
  }
  if (busy.cards.empty()) return busy;
  for (const Reading& reading : cluster.history.readings) {
    if (!matters(reading)) continue;
    const auto cards = busy.cards.find(reading.node);
    if (cards == busy.cards.end()) continue;
    // A card's MIG slices count as one card, since its holder may have sliced it.
    std::string_view card = reading.device.str();
    if (!reading.mig.empty()) card = card.substr(0, card.rfind('/'));
    add_busy_time(reading, asked, cards->second.at(card.starts_with("GPU-") ? 0 : 1)[card]);
  }
  return busy;
}

/// Who held GPUs when, in the places that have readings.
class Holders {
 public:
  explicit Holders(const Busy& busy) : busy_(busy) {
    for (const auto& [place, time] : busy.places) {
      if (!place.workload.empty()) by_workload_[place.workload.str()].push_back(&place);
    }
  }

  void add(Symbol project, std::string_view workload, Symbol nodes, std::span<const Claim> claims, Interval when) {
    if (const auto named = by_workload_.find(workload); named != by_workload_.end()) {
      for (const Place* place : named->second) {
        if (place->project.empty() || place->project == project) held_[*place].add(when);
      }
    }
    if (busy_.cards.empty()) return;
    if (nodes.empty()) anywhere_.add(when);
    // Each unit may be on a card of its own, and all those of a job on any one of its nodes.
    std::int64_t cards = 0;
    for (const Claim& claim : claims) cards += claim.units.ceil().to_integer();
    for (const std::string& host : expand_hostlist(nodes.str())) {
      if (busy_.cards.contains(Symbol(host))) add_stay(held_cards_[Symbol(host)], when, -cards);
    }
  }

  /// For a workload, the time in which it held no GPU. For a node, the time in which more cards were busy than were
  /// held.
  IntervalSet unheld(const Place& place, const IntervalSet& busy) {
    if (!place.workload.empty()) return busy.without(held_[place]);
    IntervalSet time;
    for (const auto& cards : busy_.cards.at(place.node)) {
      if (cards.empty()) continue;
      Changes changes = held_cards_[place.node];
      for (const auto& [card, own] : cards) {
        for (const Interval when : own.intervals()) add_stay(changes, when, 1);
      }
      std::ranges::sort(changes);
      time.add(excess_of(changes, 0).time);
    }
    return time.intersection(busy).without(anywhere_);
  }

 private:
  const Busy& busy_;
  std::map<std::string_view, std::vector<const Place*>> by_workload_;
  Times held_;
  /// By node, the number of cards that its holders could keep busy, as negative changes.
  std::unordered_map<Symbol, Changes> held_cards_;
  IntervalSet anywhere_;
};

/// Adds a row that differs for each place that is busy without a holder for longer than `allowed`, and one row for all
/// others.
void add_rows(const Times& busy, Holders& holders, Seconds allowed, Audit& rows) {
  Seconds agreeing = 0;
  for (const auto& [place, time] : busy) {
    const IntervalSet unheld = holders.unheld(place, time);
    if (unheld.overlap({}) <= allowed) {
      agreeing += time.overlap({});
      continue;
    }
    AuditRow& row = rows.emplace_back();
    row.test = AuditTest::held;
    row.subject = place.workload.empty()  ? place.node.str()
                  : place.project.empty() ? place.workload.str()
                                          : place.project.str() + "/" + place.workload.str();
    row.ours = to_hours(time.overlap({}) - unheld.overlap({}));
    row.theirs = to_hours(time.overlap({}));
    row.unit = "busy hours";
    row.witness = "GPU readings";
    row.verdict = Verdict::differs;
    row.note = fmt::format(
        "the readings show a GPU busy {} {} for {} from {}, and no workload holds that GPU then; look "
        "for work that has a GPU without asking for it, or for missing records",
        place.workload.empty() ? "on" : "in", row.subject, describe_duration(unheld.overlap({})),
        rfc3339(unheld.extent().start));
    row.nodes = place.node;
    row.project = place.project;
    row.time = unheld;
  }
  const Fraction hours = to_hours(agreeing);
  rows.push_back(
      {.test = AuditTest::held, .ours = hours, .theirs = hours, .unit = "busy hours", .witness = "GPU readings"});
}

}  // namespace

void test_busy_in(const Cluster& cluster, const Terms& terms, Interval period, Audit& rows) {
  const Busy busy = busy_times(cluster, cluster.history.coverage.intersection(IntervalSet(period)));
  if (busy.places.empty()) {
    rows.push_back({.test = AuditTest::held,
                    .verdict = Verdict::no_witness,
                    .note = "add dcgm-exporter's readings, as 'gpuacct collect --prometheus URL' does"});
    return;
  }
  // Samples see a workload up to a step late, and miss one that is shorter than that.
  const Seconds slack = std::max(terms.gap_tolerance, hour);
  Holders holders(busy);
  for (const auto* const records : {&cluster.history.usage, &cluster.history.stand_ins}) {
    for (const Usage& usage : *records) {
      if (!usage.request->claims.empty())
        holders.add(usage.project, usage.workload.view(), usage.nodes, usage.request->claims,
                    {usage.when.start - slack, usage.when.end + slack});
    }
  }
  add_rows(busy.places, holders, slack, rows);
}

void test_busy_now(const Cluster& cluster, Instant now, Audit& rows) {
  if (!cluster.topics.has(Topic::holdings)) return;
  // Only the latest readings count, since work that was busy earlier may have ended.
  const Busy busy = busy_times(cluster, IntervalSet({now - 15, now}));
  if (busy.places.empty()) return;
  Holders holders(busy);
  for (const auto* const holdings : {&cluster.snapshot.holdings, &cluster.snapshot.stand_ins}) {
    for (const Holding& holding : *holdings) {
      for (const auto& [nodes, claims] : holding.placements)
        holders.add(holding.project, holding.id, nodes, claims, {});
    }
  }
  add_rows(busy.places, holders, 0, rows);
}

}  // namespace gpuacct::audit
