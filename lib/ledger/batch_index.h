#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "gpuacct/ledger/batches.h"
#include "record_tables.h"

namespace gpuacct {

/// How batches are stored in the ledger.
///
/// An observation that is much like the one before it *follows* that: it stores only its new rows, and the numbers of
/// those that have gone. Observations that follow each other are a *chain*. An output that comes again is stored as
/// the *same as* the first, with no rows at all.

/// Consecutively numbered rows of one table. Rows are sorted before they are stored, so these have similar times.
struct Block {
  RecordTable table = RecordTable::usage;
  std::int64_t first = 0;
  std::int64_t count = 0;
  Interval when;
  std::int64_t checksum = 0;
};

struct StoredObservation : Observation {
  std::int64_t records = 0;
  std::int64_t digest = 0;
  Interval extent;
  std::int64_t same_as = 0;
  std::int64_t follows = 0;
  /// The rows that have gone, as ranges from a first to a last number.
  std::vector<std::pair<std::int64_t, std::int64_t>> gone;
  std::vector<Block> blocks;
};

struct StoredBatch {
  std::int64_t cluster = 0;
  Instant collected;
  std::string origin;
  std::int64_t renames = 0;
  std::optional<LedgerEvent> retraction;
};

using Chain = std::vector<const StoredObservation*>;

/// Everything about the batches except their records. The item numbered N is at index N - 1.
struct BatchIndex {
  Ledger& ledger;
  std::map<Symbol, Symbol> renamed;

  std::vector<ClusterKey> clusters;  ///< By the names under which they were stored.
  std::vector<ClusterKey> present;   ///< The same clusters under their present names.
  std::vector<StoredBatch> batches;
  std::deque<StoredObservation> observations;
  std::size_t coverage_rows = 0;
  std::size_t block_rows = 0;
  std::size_t event_rows = 0;
  std::int64_t next_row = 1;
  /// A cache of the first blocks of jobs that were read, by their first row. The blocks around the start of a month are
  /// needed several times.
  mutable std::unordered_map<std::int64_t, Row> kept_blocks;

  void catch_up();

  [[nodiscard]] const StoredBatch& batch(BatchId id) const { return batches.at(static_cast<std::size_t>(id - 1)); }
  [[nodiscard]] const StoredObservation& observation(std::int64_t number) const {
    return observations.at(static_cast<std::size_t>(number - 1));
  }
  [[nodiscard]] ClusterKey cluster_of(BatchId id) const {
    return present.at(static_cast<std::size_t>(batch(id).cluster - 1));
  }
  [[nodiscard]] bool counts(BatchId id, LedgerMark mark = {}) const {
    return id <= mark.batch && (!batch(id).retraction || batch(id).retraction->id > mark.event);
  }
  /// In the order of collection, retracted ones included.
  [[nodiscard]] std::vector<const StoredObservation*> observations_of(ClusterKey cluster) const;
  /// The chain from its first observation to `last`.
  [[nodiscard]] Chain chain_to(const StoredObservation& last) const;

  /// The cluster's row number in the table `clusters`. The row is added if there is none.
  std::int64_t cluster_row(ClusterKey cluster);
  BatchId add_batch(const StoredBatch& batch);
  /// `rows` are the rows that this observation stores itself, sorted by `is_stored_before`.
  void add_observation(const StoredObservation& observation, std::int64_t cluster, std::span<const RecordRow> rows);

  /// The values of a block's rows, one after the other.
  void read_block(const StoredObservation& owner, const Block& block, Row& values) const;
};

/// For each row of a chain, the last of its observations that has it.
class LastShown {
 public:
  explicit LastShown(const Chain& chain);
  [[nodiscard]] std::size_t operator()(std::int64_t row) const;

 private:
  struct Gone {
    std::int64_t first;
    std::int64_t last;
    std::size_t shown;
  };
  std::vector<Gone> gone_;
  std::size_t end_;
};

/// The order in which rows are stored. It makes each block hold one table's rows, and runs of similar length and time.
bool is_stored_before(const RecordRow& left, const RecordRow& right);

}  // namespace gpuacct
