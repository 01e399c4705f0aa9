#include <algorithm>
#include <set>
#include <unordered_map>

#include "batch_index.h"
#include "gpuacct/history/reach.h"

namespace gpuacct {
namespace {

using Kind = Observation::Kind;

/// Says whether to read a block. It gets the observation that stored the block, and the last observation that has any
/// of its rows.
using Choice = std::function<bool(const Block&, const Observation&, const Observation&)>;

/// Reads a chain as it was at a LedgerMark.
class ChainReader {
 public:
  /// For each observation of the chain, `counting` has the observation that counts in its place; null if it is
  /// retracted.
  ChainReader(Chain chain, const std::vector<const Observation*>& counting, Observations& into)
      : chain_(std::move(chain)), last_shown_(chain_), into_(into), sequence_(into.sequences.emplace_back()) {
    for (const Observation* observation : counting) {
      counted_before_.push_back(sequence_.size());
      if (observation != nullptr) sequence_.push_back(observation);
    }
    counted_before_.push_back(sequence_.size());
  }

  /// Adds the records of the chosen blocks that have not been read yet.
  void read(const BatchIndex& index, RecordCodec& codec, const Choice& choose) {
    for (std::size_t place = 0; place < chain_.size() && counted_before_[place] < sequence_.size(); ++place) {
      for (const Block& block : chain_[place]->blocks) {
        // The end of the chain rules out most blocks, and takes no work to find.
        if (done_.contains(block.first) || !choose(block, *chain_[place], *sequence_.back())) continue;
        const Observation* const last = last_to_show(block, place);
        if (last == nullptr || !choose(block, *chain_[place], *last)) continue;
        done_.insert(block.first);
        index.read_block(*chain_[place], block, values_);
        add_records(codec, block.table, place);
      }
    }
  }

 private:
  /// The range in `sequence_` of the observations that have this row, which the observation at `place` stored.
  [[nodiscard]] std::pair<std::size_t, std::size_t> shown_by(std::int64_t row, std::size_t place) const {
    return {counted_before_[place], counted_before_[last_shown_(row) + 1]};
  }

  /// The last observation that has any row of the block. Null if only retracted batches do, so that damage to the block
  /// does no harm.
  [[nodiscard]] const Observation* last_to_show(const Block& block, std::size_t place) const {
    std::size_t end = 0;
    for (std::int64_t row = block.first; row < block.first + block.count; ++row)
      end = std::max(end, shown_by(row, place).second);
    return end > counted_before_[place] ? sequence_[end - 1] : nullptr;
  }

  void add_records(RecordCodec& codec, RecordTable table, std::size_t place) {
    for (RowReader row(values_); !row.at_end();) {
      const auto [first, end] = shown_by(row.integer(), place);
      if (first == end) {
        row.values(layout_of(table).count);
        continue;
      }
      const auto [report, is_new] = reports_.try_emplace({first, end}, into_.reports.size());
      if (is_new) into_.reports.push_back({std::span(sequence_).subspan(first, end - first)});
      codec.add_record(table, row, into_.reports[report->second].records);
    }
  }

  Chain chain_;
  LastShown last_shown_;
  Observations& into_;
  std::vector<const Observation*>& sequence_;
  std::vector<std::size_t> counted_before_;
  std::set<std::int64_t> done_;
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> reports_;
  Row values_;
};

std::vector<ChainReader> chains_of(const BatchIndex& index, ClusterKey cluster, LedgerMark mark, Observations& into) {
  // A repeated output takes the place of its first copy, if the first is retracted or came with a doubt.
  std::unordered_map<std::int64_t, const Observation*> standing;
  std::set<std::int64_t> ends;
  for (const StoredObservation* observation : index.observations_of(cluster)) {
    if (observation->batch > mark.batch) break;
    if (observation->same_as == 0) {
      ends.erase(observation->follows);
      ends.insert(observation->number);
    } else if (index.cluster_of(index.observation(observation->same_as).batch) != cluster) {
      ends.insert(observation->same_as);  // The copy and the first now belong to different clusters.
    }
    if (!index.counts(observation->batch, mark)) continue;
    const Observation*& stands = standing[observation->same_as != 0 ? observation->same_as : observation->number];
    if (stands == nullptr || (!stands->doubt.empty() && observation->doubt.empty())) stands = observation;
  }
  std::vector<ChainReader> readers;
  readers.reserve(ends.size());
  for (const std::int64_t end : ends) {
    Chain chain = index.chain_to(index.observation(end));
    std::vector<const Observation*> counting;
    for (const StoredObservation* observation : chain) counting.push_back(standing[observation->number]);
    readers.emplace_back(std::move(chain), counting, into);
  }
  return readers;
}

}  // namespace

Observations Batches::read(ClusterKey cluster, const IntervalSet& time, const Rules& rules, LedgerMark mark,
                           ReadingsWanted readings) const {
  Observations found = observations(cluster, mark);
  std::vector<ChainReader> chains = chains_of(*index_, cluster, mark, found);
  RecordCodec codec(index_->ledger, readings == ReadingsWanted::activity);
  const auto read_all = [&](const Choice& choose) {
    for (ChainReader& chain : chains) chain.read(*index_, codec, choose);
  };

  const Reach reach = reach_of(found, time, rules);
  read_all([&](const Block& block, const Observation& owner, const Observation& last) {
    if (owner.kind == Kind::nodes || owner.kind == Kind::machines) return true;
    const bool is_wanted =
        readings == ReadingsWanted::all || (readings == ReadingsWanted::activity && block.table != RecordTable::peaks);
    if ((owner.kind == Kind::readings && !is_wanted) || reach.time.overlap(block.when) == 0) return false;
    // A run last seen before the time asked for had ended by then. A run first seen after it may have begun in it.
    return block.when.end != distant_future || last.observed >= reach.snapshots_from;
  });
  const std::vector<Overhang> more = overhangs(found, reach);
  read_all([&](const Block& block, const Observation& owner, const Observation& last) {
    return owner.kind == Kind::accounting && std::ranges::any_of(more, [&](const Overhang& overhang) {
             return (overhang.after == nullptr || last.order() > overhang.after->order()) &&
                    overhang.time.overlap(block.when) > 0;
           });
  });
  return found;
}

}  // namespace gpuacct
