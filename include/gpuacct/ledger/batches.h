#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "gpuacct/history/reconcile.h"
#include "gpuacct/ledger/events.h"

namespace gpuacct {

/// A cluster under its present name.
struct ClusterKey {
  Symbol name;
  Platform platform = Platform::kubernetes;

  friend auto operator<=>(const ClusterKey&, const ClusterKey&) = default;
};

/// Which readings to load. They are many times the size of the history, and the audit needs only the GPUs' activity.
enum class ReadingsWanted : std::uint8_t { none, activity, all };

struct BatchIndex;

/// A ledger's batches. This class stores and finds them, and does not interpret them. It checks whatever it reads, and
/// throws an Error for damage. Callers hold a Transaction.
class Batches {
 public:
  /// `renamed` maps a cluster's former names to its present name.
  Batches(Ledger& ledger, std::map<Symbol, Symbol> renamed);
  Batches(const Batches&) = delete;
  Batches& operator=(const Batches&) = delete;
  ~Batches();

  /// Call it in each new transaction, to load what has been added since the last one.
  void catch_up();

  [[nodiscard]] BatchId last() const;
  [[nodiscard]] std::vector<BatchSummary> list() const;
  /// The clusters that had a batch, not retracted, at the mark. Sorted.
  [[nodiscard]] std::vector<ClusterKey> clusters(LedgerMark mark = {}) const;
  /// Maps former names to present ones, also for clusters that were first stored under their platform's name.
  [[nodiscard]] std::map<Symbol, Symbol> renamed() const;

  /// The observations that counted at the mark, without their records.
  [[nodiscard]] Observations observations(ClusterKey cluster, LedgerMark mark = {}) const;
  /// The observations with the records that affect `time`. The result must not outlive this object.
  [[nodiscard]] Observations read(ClusterKey cluster, const IntervalSet& time, const Rules& rules, LedgerMark mark = {},
                                  ReadingsWanted readings = ReadingsWanted::none) const;
  /// The time before `until` that has to be read to find every run and label added or retracted since the mark. Nothing
  /// if no batch of the cluster has been added or retracted.
  [[nodiscard]] std::optional<IntervalSet> time_changed(ClusterKey cluster, LedgerMark since, Instant until,
                                                        const Rules& rules) const;
  /// True if some batch that is not retracted has a record.
  [[nodiscard]] bool has_records(ClusterKey cluster) const;

  struct Added {
    BatchId id = 0;                      ///< 0 if the ledger had all of it.
    std::optional<BatchId> brings_back;  ///< A retracted batch that had some of the same records.
    std::vector<Doubt> contradictions;
  };
  /// Stores a batch, unless the ledger already has all of it. An undated output whose records are already stored keeps
  /// their date. `former` is a stored cluster that is renamed to this batch's cluster.
  Added add(Batch batch, Instant now, std::optional<ClusterKey> former = std::nullopt);

  /// Takes a batch out of every answer. It stays in the ledger.
  void retract(BatchId id, const Signature& signature);

 private:
  std::unique_ptr<BatchIndex> index_;
};

}  // namespace gpuacct
