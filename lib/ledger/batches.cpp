#include "gpuacct/ledger/batches.h"

#include <algorithm>
#include <set>

#include "batch_index.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/time.h"
#include "gpuacct/history/reach.h"

namespace gpuacct {
namespace {

/// Adds the time of the block's runs that lie wholly outside what their observation covers. A run that touches the
/// covered time is read whole anyway.
void add_runs_outside_coverage(const BatchIndex& index, const StoredObservation& owner, const Block& block,
                               IntervalSet& time) {
  if (owner.covers.overlap(block.when) == block.when.length()) return;
  Row values;
  index.read_block(owner, block, values);
  RecordCodec codec(index.ledger);
  Records records;
  for (RowReader row(values); !row.at_end();) {
    row.integer();
    codec.add_record(block.table, row, records);
  }
  for (const Usage& usage : records.runs.usage) {
    if (owner.covers.overlap(usage.when) == 0)
      time.add({usage.when.start, std::max(usage.when.end, usage.when.start + 1)});
  }
}

}  // namespace

Batches::Batches(Ledger& ledger, std::map<Symbol, Symbol> renamed)
    : index_(std::make_unique<BatchIndex>(BatchIndex{ledger, std::move(renamed)})) {
  catch_up();
}

Batches::~Batches() = default;

void Batches::catch_up() { index_->catch_up(); }

BatchId Batches::last() const { return std::ssize(index_->batches); }

std::vector<BatchSummary> Batches::list() const {
  std::vector<BatchSummary> all;
  for (BatchId id = 1; id <= last(); ++id) {
    const StoredBatch& batch = index_->batch(id);
    BatchSummary& summary = all.emplace_back();
    summary.id = id;
    summary.collected = batch.collected;
    summary.observed = distant_past;
    summary.cluster = index_->cluster_of(id).name;
    summary.platform = index_->cluster_of(id).platform;
    summary.origin = batch.origin;
    if (const auto& event = batch.retraction) summary.retraction = {event->by.at, event->by.user, event->by.reason};
  }
  std::vector<bool> has_usage(all.size());
  for (const StoredObservation& observation : index_->observations) {
    const auto place = static_cast<std::size_t>(observation.batch - 1);
    BatchSummary& summary = all.at(place);
    // If a batch has usage, its nodes and readings are not counted as records. Usage is stored first.
    if (has_usage[place] && !observation.gives_usage()) continue;
    has_usage[place] = observation.gives_usage();
    summary.observed = std::max(summary.observed, observation.observed);
    summary.covered.add(observation.covers);
    summary.records += observation.records;
    if (summary.doubt.empty()) summary.doubt = observation.doubt;
  }
  return all;
}

std::vector<ClusterKey> Batches::clusters(LedgerMark mark) const {
  std::set<ClusterKey> keys;
  for (BatchId id = 1; id <= last(); ++id) {
    if (index_->counts(id, mark)) keys.insert(index_->cluster_of(id));
  }
  return {keys.begin(), keys.end()};
}

std::map<Symbol, Symbol> Batches::renamed() const {
  std::map<Symbol, Symbol> names = index_->renamed;
  for (std::size_t place = 0; place < index_->clusters.size(); ++place) {
    if (std::ranges::count(index_->present, index_->clusters[place]) == 0)
      names.emplace(index_->clusters[place].name, index_->present[place].name);
  }
  return names;
}

Observations Batches::observations(ClusterKey cluster, LedgerMark mark) const {
  Observations found(cluster.name, cluster.platform);
  for (const StoredObservation* observation : index_->observations_of(cluster)) {
    if (index_->counts(observation->batch, mark)) found.all.push_back(observation);
  }
  return found;
}

bool Batches::has_records(ClusterKey cluster) const {
  return std::ranges::any_of(index_->observations_of(cluster), [&](const StoredObservation* observation) {
    return index_->counts(observation->batch) && observation->records > 0;
  });
}

std::optional<IntervalSet> Batches::time_changed(ClusterKey cluster, LedgerMark since, Instant until,
                                                 const Rules& rules) const {
  const auto counted_then = [&](const StoredObservation& each) { return index_->counts(each.batch, since); };
  const auto counts_now = [&](const StoredObservation& each) { return index_->counts(each.batch); };
  Observations unchanged(cluster.name, cluster.platform);
  std::vector<const Observation*> changed;
  IntervalSet time;
  for (const StoredObservation* observation : index_->observations_of(cluster)) {
    if (observation->kind == Observation::Kind::readings) continue;
    if (counted_then(*observation) == counts_now(*observation)) {
      if (counts_now(*observation)) unchanged.all.push_back(observation);
      continue;
    }
    changed.push_back(observation);
    // Rows that it shares with an observation that is not retracted are no change.
    const std::int64_t base = observation->same_as != 0 ? observation->same_as : observation->follows;
    const bool is_added = counts_now(*observation) && (base == 0 || counts_now(index_->observation(base)));
    if (!is_added) time.add(observation->extent);
    // A workload that a snapshot shows running has run since its start, however long ago that was.
    const bool is_snapshot = observation->kind == Observation::Kind::snapshot;
    if (is_snapshot && !is_added) time.add({.end = observation->observed});
    for (const Block& block : observation->blocks) {
      if (block.when.start >= until) continue;
      if (is_added && observation->kind == Observation::Kind::accounting && block.table == RecordTable::usage) {
        add_runs_outside_coverage(*index_, *observation, block, time);
      } else if (block.when.end != distant_future) {
        time.add(block.when);
      } else if (is_snapshot) {
        time.add({block.when.start, observation->observed});
      }
    }
  }
  if (changed.empty()) return std::nullopt;
  time.add(time_affected(changed, unchanged, rules));
  // Data about later time affects earlier time only through a run that crosses `until`.
  time.add({until - 1, until});
  return time.intersection(IntervalSet({.end = until}));
}

void Batches::retract(BatchId id, const Signature& signature) {
  if (id < 1 || id > last()) fail("there is no batch {}; 'gpuacct collect --list' shows them", id);
  if (const auto& earlier = index_->batch(id).retraction)
    fail("batch {} was retracted already, at {}", id, rfc3339(earlier->by.at));
  record_event(index_->ledger, {.action = LedgerEvent::Action::retract, .by = signature, .batch = id});
  catch_up();
}

}  // namespace gpuacct
