#include <algorithm>
#include <set>
#include <unordered_map>

#include "batch_index.h"
#include "gpuacct/base/error.h"

namespace gpuacct {
namespace {

using Kind = Observation::Kind;

/// A chain ends when it holds this many times the rows of its last observation, so that reading it stays quick.
constexpr std::int64_t longest_chain = 5;

/// An output that is about to be stored.
struct Pending {
  StoredObservation observation;
  std::vector<RecordRow> rows;
  bool is_known = false;  ///< The ledger already has everything in it.
};

/// True if the observation's records carry their own times, so that they are the same facts whenever they are read.
bool stands_alone(const Observation& observation) {
  return observation.kind != Kind::machines && observation.kind != Kind::snapshot && observation.kind != Kind::nodes;
}

Pending pending_of(const Output& output, RecordCodec& codec) {
  Pending pending;
  StoredObservation& observation = pending.observation;
  static_cast<Observation&>(observation) = output.observation;
  std::vector<RecordRow>& rows = pending.rows;
  rows = codec.rows_of(output.records);
  std::ranges::sort(rows, is_stored_before);
  const auto repeats =
      std::ranges::unique(rows, {}, [](const RecordRow& row) { return std::tie(row.table, row.values); });
  rows.erase(repeats.begin(), repeats.end());

  Row sums;
  sums << observation.rank << observation.parts.to_ulong();
  observation.extent = no_time;
  for (const RecordRow& row : rows) {
    sums << row.values.checksum();
    if (row.when.end != distant_future) observation.extent.widen(row.when);
    if (!observation.gives_usage() || row.table == RecordTable::usage) ++observation.records;
  }
  observation.digest = sums.checksum();
  return pending;
}

/// Mixes the digests of outputs that contradict each other, so that they count as already stored only if the same set
/// comes again. Otherwise one of them would keep the date of an earlier collection, and lose the dispute by chance.
void bind_together(std::vector<Pending>& outputs) {
  std::multiset<std::int64_t> digests;
  for (const Pending& pending : outputs) digests.insert(pending.observation.digest);
  Row all;
  for (const std::int64_t digest : digests) all << digest;
  for (Pending& pending : outputs) pending.observation.digest ^= all.checksum();
}

class Writer {
 public:
  Writer(BatchIndex& index, ClusterKey cluster) : index_(index), cluster_(cluster) {}

  /// Looks for the same output among the stored observations that are not retracted.
  void compare(Pending& pending, Batches::Added& added) const {
    StoredObservation& next = pending.observation;
    const StoredObservation* latest = nullptr;
    const StoredObservation* twin = nullptr;
    std::optional<BatchId> retracted;
    IntervalSet covered;
    for (const StoredObservation* known : index_.observations_of(cluster_)) {
      if (known->kind != next.kind) continue;
      const bool counts = index_.counts(known->batch);
      if (counts && (latest == nullptr || known->order() > latest->order())) latest = known;
      const bool is_same_look = (!next.is_dated() || known->observed == next.observed) &&
                                (next.kind != Kind::machines || known->covers == next.covers);
      if (known->digest != next.digest || !is_same_look) continue;
      if (!counts && known->records > 0 && stands_alone(next)) retracted = known->batch;
      if (!counts || !(known->doubt.empty() || known->doubt == next.doubt || stands_alone(next))) continue;
      if (twin == nullptr || known->order() > twin->order()) twin = known;
      if (known->doubt.empty() || !next.doubt.empty()) covered.add(known->covers);
    }

    pending.is_known = twin != nullptr && next.covers.without(covered).empty();
    // A node may return to an earlier configuration, so only a match with the latest one counts as known.
    if (next.kind == Kind::nodes && next.covers.empty() && !has_other_kinds && twin != latest) pending.is_known = false;
    if (twin == nullptr && retracted) added.brings_back = retracted;
    if (twin == nullptr || !stands_alone(next)) return;
    next.same_as = twin->same_as != 0 ? twin->same_as : twin->number;
    next.earliest = twin->earliest;
    next.observed = twin->observed;
    next.first_batch = twin->first_batch;
  }

  void write(Pending& pending, std::int64_t cluster_row) {
    if (pending.observation.same_as != 0) {
      pending.rows.clear();
    } else if (const StoredObservation* const previous = observation_before(pending.observation, cluster_row)) {
      follow(*previous, pending);
    }
    index_.add_observation(pending.observation, cluster_row, pending.rows);
  }

  bool has_other_kinds = false;  ///< The batch has more than nodes.

 private:
  /// The observation that `next` may follow in a chain, or null. It must be the last one stored of this kind and also
  /// the latest observed, so that a chain is in order both of collection and of time.
  [[nodiscard]] const StoredObservation* observation_before(const StoredObservation& next,
                                                            std::int64_t cluster_row) const {
    const StoredObservation* last = nullptr;
    Instant latest = distant_past;
    for (const StoredObservation* known : index_.observations_of(cluster_)) {
      if (known->kind != next.kind || known->rank != next.rank || known->same_as != 0) continue;
      last = known;
      latest = std::max(latest, known->observed);
    }
    if (last == nullptr || last->observed < latest || next.observed < latest) return nullptr;
    const bool may_share = !stands_alone(next) || last->extent.overlaps(next.extent);
    // Samples are ranked by their doubt and their parts, so those must be the same throughout a chain.
    const bool is_alike = next.kind != Kind::samples || (last->doubt == next.doubt && last->parts == next.parts);
    return may_share && is_alike && index_.counts(last->batch) && index_.batch(last->batch).cluster == cluster_row
               ? last
               : nullptr;
  }

  /// The numbers of the rows that the last observation of a chain has, by their table and values.
  [[nodiscard]] std::unordered_map<std::string, std::int64_t> rows_at_end_of(const Chain& chain) const {
    std::unordered_map<std::string, std::int64_t> numbers;
    const LastShown last_shown(chain);
    Row values;
    for (const StoredObservation* observation : chain) {
      for (const Block& block : observation->blocks) {
        index_.read_block(*observation, block, values);
        for (RowReader row(values); !row.at_end();) {
          const std::int64_t number = row.integer();
          const std::string_view bytes = row.values(layout_of(block.table).count);
          if (last_shown(number) + 1 == chain.size()) numbers.emplace(key_of(block.table, bytes), number);
        }
      }
    }
    return numbers;
  }

  static std::string key_of(RecordTable table, std::string_view bytes) {
    return std::string(1, static_cast<char>(table)).append(bytes);
  }

  /// Chains the output to `previous` and drops the rows that they share, if those are at least a quarter of its rows.
  void follow(const StoredObservation& previous, Pending& pending) const {
    const Chain chain = index_.chain_to(previous);
    std::int64_t stored = 0;
    for (const StoredObservation* observation : chain) {
      for (const Block& block : observation->blocks) stored += block.count;
      // A retracted batch may have been retracted because its rows are damaged.
      if (!index_.counts(observation->batch)) return;
    }
    if (stored > longest_chain * std::ssize(pending.rows) + 100) return;

    auto numbers = rows_at_end_of(chain);
    const auto is_shared = [&](const RecordRow& row) {
      return numbers.contains(key_of(row.table, row.values.bytes()));
    };
    if (4 * std::ranges::count_if(pending.rows, is_shared) < std::ssize(pending.rows)) return;
    std::erase_if(pending.rows,
                  [&](const RecordRow& row) { return numbers.erase(key_of(row.table, row.values.bytes())) > 0; });

    std::vector<std::int64_t> gone;
    gone.reserve(numbers.size());
    for (const auto& [key, number] : numbers) gone.push_back(number);
    std::ranges::sort(gone);
    auto& ranges = pending.observation.gone;
    for (const std::int64_t number : gone) {
      if (ranges.empty() || ranges.back().second + 1 != number) ranges.emplace_back(number, number);
      ranges.back().second = number;
    }
    pending.observation.follows = previous.number;
  }

  BatchIndex& index_;
  ClusterKey cluster_;
};

}  // namespace

Batches::Added Batches::add(Batch batch, Instant now, std::optional<ClusterKey> former) {
  const ClusterKey cluster{batch.cluster, batch.platform};
  const BatchId id = last() + 1;
  std::ranges::stable_sort(batch.outputs, {}, [](const Output& output) { return output.observation.kind; });
  Writer writer(*index_, former.value_or(cluster));
  writer.has_other_kinds = batch.outputs.front().observation.kind != Kind::nodes;
  RecordCodec codec(index_->ledger);
  Added added;
  std::vector<Pending> outputs;
  for (Output& output : batch.outputs) output.observation.batch = output.observation.first_batch = id;
  added.contradictions = contradictions_in(batch);
  for (Output& output : batch.outputs) {
    outputs.push_back(pending_of(output, codec));
    output.records = {};
  }
  if (!added.contradictions.empty()) bind_together(outputs);
  for (Pending& pending : outputs) writer.compare(pending, added);
  if (std::ranges::all_of(outputs, &Pending::is_known)) return added;

  StoredBatch stored{.cluster = index_->cluster_row(cluster), .collected = now, .origin = batch.origin};
  if (former) stored.renames = index_->cluster_row(*former);
  added.id = index_->add_batch(stored);
  catch_up();
  Writer named(*index_, cluster);
  for (Pending& pending : outputs) named.write(pending, stored.cluster);
  return added;
}

}  // namespace gpuacct
