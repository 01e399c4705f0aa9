#include "held_spans.h"

#include <algorithm>
#include <iterator>
#include <unordered_set>

#include "driver_cross_check.h"
#include "gpuacct/billing/charges.h"
#include "gpuacct/catalogue/catalogue.h"

namespace gpuacct {
namespace {

using Key = ReadingIndex::Key;

/// The time for which the history says whether a workload held GPUs: all that it covers, and any of the workload's own
/// records outside that, such as a job's earlier start.
class KnownTime {
 public:
  explicit KnownTime(const History& history) : covered_(history.coverage) {
    for (const Usage& usage : history.usage) {
      if (covered_.overlap(usage.when) == usage.when.length()) continue;
      own_[{usage.project, usage.workload.str()}].add(usage.when);
    }
  }

  void add_rest(const Usage& usage, std::vector<Usage>& records) const {
    const auto own = own_.find({usage.project, usage.workload.str()});
    for (const Interval uncovered : covered_.outside(usage.when)) {
      const IntervalSet rest = own == own_.end() ? IntervalSet(uncovered) : IntervalSet(uncovered).without(own->second);
      for (const Interval when : rest.intervals()) records.emplace_back(usage).when = when;
    }
  }

 private:
  const IntervalSet& covered_;
  std::map<std::pair<Symbol, std::string>, IntervalSet> own_;
};

/// What a snapshot shows of the workloads that have readings, for the time that has no history.
std::vector<Usage> held_in_snapshot(const Cluster& cluster, const ReadingIndex& index, Instant now,
                                    const KnownTime& known_time, std::set<Key>& found) {
  std::vector<Usage> records;
  for (const Holding& holding : cluster.snapshot.holdings) {
    if (!holding.since || index.readings(holding.project, holding.id).empty()) continue;
    found.insert({{holding.project, holding.id}, {Symbol(), holding.id}});
    for (const Placement& placement : holding.placements) {
      const Fraction part(1, std::ssize(holding.placements));
      const Usage usage{.when = {*holding.since, now},
                        .workload = holding.id,
                        .project = holding.project,
                        .user = holding.user,
                        .partition = holding.partition,
                        .nodes = placement.nodes,
                        .request = intern({holding.cpus * part, holding.memory * part, placement.claims})};
      known_time.add_rest(usage, records);
    }
  }
  return records;
}

/// A device is taken to be held for as long as it is read.
std::vector<Usage> held_in_readings(const ReadingIndex& index, const KnownTime& known_time,
                                    const std::set<Key>& known) {
  std::vector<Usage> records;
  for (const auto& [key, readings] : index.all()) {
    if (known.contains(key)) continue;
    std::map<std::pair<Symbol, Symbol>, std::pair<const Reading*, IntervalSet>> devices;
    for (const Reading* reading : readings) {
      if (reading->gauge == Gauge::cpu) continue;
      auto& [example, time] = devices[{reading->node, reading->device}];
      example = reading;
      each_slot(*reading, [&, &time = time](Interval when, std::int64_t) { time.add(when); });
    }
    for (const auto& [device, read] : devices) {
      const Reading& reading = *read.first;
      Unit unit{.resource = Symbol("device"), .product = reading.product, .cut = Cut::slice(reading.mig)};
      if (index.is_shared(reading)) unit.cut.share(Sharing::replica, 0);
      Usage usage{.workload = key.second,
                  .project = key.first,
                  .nodes = reading.node,
                  .request = intern({.claims = {{unit, 1}}})};
      for (const Interval when : read.second.intervals()) {
        usage.when = when;
        known_time.add_rest(usage, records);
      }
    }
  }
  return records;
}

/// Cuts overlapping spans into ones that do not overlap and adds them up, as for a job with two products.
std::vector<HeldSpan> set_apart(std::vector<HeldSpan> parts) {
  std::ranges::stable_sort(parts, {}, &HeldSpan::when);
  const auto overlap = [](const HeldSpan& left, const HeldSpan& right) { return right.when.start < left.when.end; };
  if (std::ranges::adjacent_find(parts, overlap) == parts.end()) return parts;
  std::vector<Instant> cuts;
  for (const HeldSpan& part : parts) cuts.insert(cuts.end(), {part.when.start, part.when.end});
  std::vector<HeldSpan> held_spans;
  std::vector<const HeldSpan*> current;
  auto next = parts.begin();
  for (const Interval when : cut_at({}, cuts)) {
    std::erase_if(current, [&](const HeldSpan* part) { return part->when.end <= when.start; });
    for (; next != parts.end() && next->when.start <= when.start; ++next) current.push_back(&*next);
    if (current.empty()) continue;
    HeldSpan& sum = held_spans.emplace_back(*current.front());
    sum.billed = sum.billed * when.length() / sum.when.length();
    sum.when = when;
    for (const HeldSpan* part : std::span(current).subspan(1)) {
      sum.devices += part->devices;
      sum.cpus += part->cpus;
      sum.memory += part->memory;
      add_known(sum.cards, part->cards);
      add_known(sum.list_price, part->list_price);
    }
  }
  return held_spans;
}

class Gatherer {
 public:
  Gatherer(const Cluster& cluster, const Measuring& how) : cluster_(cluster), how_(how) {}

  void add(const Charge& charge, bool from_readings) {
    if (charge.share == nullptr) return;
    const Usage& usage = *charge.usage;
    const Interval when =
        how_.window ? charge.when.clip(how_.window(usage.project, usage.workload.view())) : charge.when;
    if (when.empty()) return;
    const Gpu& gpu = charge.share->gpu;
    const auto [entry, is_new] = rows_.try_emplace({usage.project, usage.workload, usage.uid});
    WorkloadUse& row = entry->second;
    if (is_new) row = {&cluster_, usage.project, usage.user, usage.workload.str(), gpu.product};
    if (row.product != gpu.product)
      row.product = row.product && gpu.product ? catalogue::common(*row.product, *gpu.product) : std::nullopt;
    row.profile = std::max(row.profile, gpu.profile);
    row.use.shared = row.use.shared || gpu.cut.sharing != Sharing::none || (gpu.cut.mig.empty() && gpu.worth != 1);
    add_known(row.use.gpu_seconds, gpu.cards(charge.share->units * when.length()));
    add_known(row.use.device_seconds,
              from_readings ? std::nullopt : std::optional(charge.share->units * when.length()));

    // A record with two products has two charges for one time, and its CPUs count once.
    const bool repeats = &usage == last_usage_ && when.start < last_end_;
    last_end_ = &usage == last_usage_ ? std::max(last_end_, when.end) : when.end;
    last_usage_ = &usage;
    const Rate* const rate = charge.quote.rate;
    row.held_spans.push_back(
        {.when = when,
         .billed = charge.billed() * when.length() / charge.when.length(),
         .nodes = usage.nodes,
         .partition = usage.partition,
         .devices = charge.share->units,
         .cards = charge.share->cards(),
         .cpus = repeats ? 0 : usage.request->cpus,
         .memory = repeats ? 0 : usage.request->memory,
         .list_price = rate != nullptr ? std::optional(charge.units.count * rate->price.per_hour) : std::nullopt,
         .paid = charge.relief.billable ? 1 - charge.relief.discount : 0});
  }

  void add_all(const Cluster& held, const Terms& terms, Filter& filter, const std::unordered_set<const Usage*>& but) {
    each_charge(held, how_.period, terms, filter, [&](const Charge& charge) {
      if (!but.contains(charge.usage)) add(charge, false);
    });
    last_usage_ = nullptr;
  }

  std::vector<WorkloadUse> rows() {
    std::vector<WorkloadUse> all;
    all.reserve(rows_.size());
    for (auto& [key, row] : rows_) {
      row.held_spans = set_apart(std::move(row.held_spans));
      all.push_back(std::move(row));
    }
    return all;
  }

 private:
  const Cluster& cluster_;
  const Measuring& how_;
  std::map<std::tuple<Symbol, CompactText, Symbol>, WorkloadUse> rows_;
  const Usage* last_usage_ = nullptr;
  Instant last_end_;
};

/// Gathers the records of `held`. A product or slice that only the readings name is filled in first, so that the filter
/// and the rates see it.
void gather(const Cluster& held, const ReadingIndex& index, const Measuring& how, const Terms& terms, Filter& filter,
            Gatherer& gatherer, Notes& notes) {
  DriverCrossCheck cross_check(held, index, terms.hosts);
  Cluster amended{.name = held.name, .platform = held.platform};
  std::unordered_set<const Usage*> replaced;
  for (const Usage& usage : held.history.usage) {
    if (index.all().empty()) break;
    if (usage.request->claims.empty() || !usage.when.overlaps(how.period)) continue;
    if (!filter.keeps_project(usage.project) || !filter.keeps_nodes(usage.nodes)) continue;
    const std::vector<Usage> parts = cross_check.amend(
        usage, how.window ? how.period.clip(how.window(usage.project, usage.workload.view())) : how.period);
    if (!parts.empty()) replaced.insert(&usage);
    std::ranges::copy(parts, std::back_inserter(amended.history.usage));
  }
  cross_check.report(notes);
  gatherer.add_all(held, terms, filter, replaced);
  if (replaced.empty()) return;
  amended.snapshot.nodes = held.snapshot.nodes;
  amended.history.nodes = held.history.nodes;
  gatherer.add_all(amended, terms, filter, {});
}

}  // namespace

std::vector<WorkloadUse> find_held_spans(const Cluster& cluster, const ReadingIndex& index, const Measuring& how,
                                         const Terms& terms, Filter& filter, Notes& notes) {
  Gatherer gatherer(cluster, how);
  gather(cluster, index, how, terms, filter, gatherer, notes);

  Cluster stand_in{.name = cluster.name, .platform = cluster.platform};
  stand_in.snapshot.nodes = cluster.snapshot.nodes;
  stand_in.history.nodes = cluster.history.nodes;
  // A snapshot's nodes describe the workloads in it for as long as those have run.
  for (Node& node : stand_in.snapshot.nodes) node.seen.reset();
  std::set<Key> known;
  const KnownTime known_time(cluster.history);
  stand_in.history.usage = held_in_snapshot(cluster, index, how.now, known_time, known);
  gather(stand_in, index, how, terms, filter, gatherer, notes);

  const std::vector<Usage> read = held_in_readings(index, known_time, known);
  stand_in = {.name = cluster.name, .platform = cluster.platform};
  stand_in.history.usage = read;
  bool any = false;
  each_charge(stand_in, how.period, terms, filter, [&](const Charge& charge) {
    any = any || !how.window || charge.when.overlaps(how.window(charge.usage->project, charge.usage->workload.view()));
    gatherer.add(charge, true);
  });
  if (any) {
    notes.note({"usage-from-readings", cluster.name},
               "{}: where there is no history of what was held, a GPU counts as held for as long as it was read",
               cluster.name.str());
  }
  return gatherer.rows();
}

}  // namespace gpuacct
