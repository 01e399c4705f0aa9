#include <algorithm>
#include <map>
#include <unordered_map>

#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/time.h"
#include "tests.h"

/// The part of the test `held` that looks for a card that is busy in the readings and has no holder.
namespace gpuacct::audit {
namespace {

/// A card that nobody uses still shows a little activity.
constexpr std::int64_t busy_level = millionths / 10;

/// A workload with its project, or else a node.
struct Place {
  Symbol project;
  Symbol workload;
  Symbol node;

  friend auto operator<=>(const Place&, const Place&) = default;
};

using Times = std::map<Place, IntervalSet>;

Times busy_times(const Cluster& cluster, const IntervalSet& asked) {
  Times times;
  for (const Reading& reading : cluster.history.readings) {
    if (reading.gauge != Gauge::activity || asked.overlap({reading.start, reading.start + hour}) == 0) continue;
    const bool is_named = !reading.workload.empty();
    IntervalSet& time = times[is_named ? Place{reading.project, reading.workload} : Place{.node = reading.node}];
    for (std::size_t slot = 0; slot < reading.slots.size(); ++slot) {
      if (reading.slots.at(slot).empty() || reading.slots.at(slot).value < busy_level) continue;
      for (const Interval when : asked.inside(reading.when(slot))) time.add(when);
    }
  }
  return times;
}

/// The time in which each of the places that were read had a holder of GPUs.
class Holders {
 public:
  explicit Holders(const Times& busy) {
    for (const auto& [place, time] : busy) {
      (place.workload.empty() ? by_node_[place.node] : by_workload_[place.workload.str()]).push_back(&place);
    }
  }

  void add(Symbol project, std::string_view workload, Symbol nodes, Interval when) {
    if (const auto named = by_workload_.find(workload); named != by_workload_.end()) {
      for (const Place* place : named->second) {
        if (place->project.empty() || place->project == project) held_[*place].add(when);
      }
    }
    if (by_node_.empty()) return;
    if (nodes.empty()) anywhere_.add(when);
    for (const std::string& host : expand_hostlist(nodes.str())) {
      if (by_node_.contains(Symbol(host))) held_[{.node = Symbol(host)}].add(when);
    }
  }

  IntervalSet unheld(const Place& place, const IntervalSet& busy) {
    return place.workload.empty() ? busy.without(held_[place]).without(anywhere_) : busy.without(held_[place]);
  }

 private:
  std::map<std::string_view, std::vector<const Place*>> by_workload_;
  std::unordered_map<Symbol, std::vector<const Place*>> by_node_;
  Times held_;
  IntervalSet anywhere_;
};

/// A place that is busy without a holder for longer than `allowed` differs. The rest are one row.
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
        "the readings show a GPU busy {} {} for {} from {}, and nothing holds one there then; look "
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
  const Times busy = busy_times(cluster, cluster.history.coverage.intersection(IntervalSet(period)));
  if (busy.empty()) {
    rows.push_back({.test = AuditTest::held,
                    .verdict = Verdict::no_witness,
                    .note = "add dcgm-exporter's readings, as 'gpuacct collect --prometheus URL' does"});
    return;
  }
  // Samples see a workload up to a step late, and miss one that is shorter than that.
  const Seconds slack = std::max(terms.gap_tolerance, hour);
  Holders holders(busy);
  for (const Usage& usage : cluster.history.usage) {
    if (!usage.request->claims.empty())
      holders.add(usage.project, usage.workload.view(), usage.nodes,
                  {usage.when.start - slack, usage.when.end + slack});
  }
  add_rows(busy, holders, slack, rows);
}

void test_busy_now(const Cluster& cluster, Instant now, Audit& rows) {
  if (!cluster.topics.has(Topic::holdings)) return;
  // What was busy any earlier may have ended since.
  const Times busy = busy_times(cluster, IntervalSet({now - 15, now}));
  if (busy.empty()) return;
  Holders holders(busy);
  for (const Holding& holding : cluster.snapshot.holdings) {
    for (const Placement& placement : holding.placements) holders.add(holding.project, holding.id, placement.nodes, {});
  }
  add_rows(busy, holders, 0, rows);
}

}  // namespace gpuacct::audit
