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

/// Readings are many times the size of the history. The audit needs only those of the GPUs' activity.
enum class ReadingsWanted : std::uint8_t { none, activity, all };

struct BatchIndex;

/// A ledger's batches. It stores and finds them, and decides nothing about what they say. Whatever it reads is checked,
/// and damage is an Error. Callers hold a Transaction.
class Batches {
 public:
  /// `renamed` has the present name of each cluster that had another.
  Batches(Ledger& ledger, std::map<Symbol, Symbol> renamed);
  Batches(const Batches&) = delete;
  Batches& operator=(const Batches&) = delete;
  ~Batches();

  /// In a new transaction: takes in what has been added since the last.
  void catch_up();

  [[nodiscard]] BatchId last() const;
  [[nodiscard]] std::vector<BatchSummary> list() const;
  /// Those that had a batch that counted at the mark, sorted.
  [[nodiscard]] std::vector<ClusterKey> clusters(LedgerMark mark = {}) const;
  /// With the clusters that were first stored under their platform's name.
  [[nodiscard]] std::map<Symbol, Symbol> renamed() const;

  /// The observations that counted at the mark, without their records.
  [[nodiscard]] Observations observations(ClusterKey cluster, LedgerMark mark = {}) const;
  /// With the records that bear on `time`. They last no longer than this object.
  [[nodiscard]] Observations read(ClusterKey cluster, const IntervalSet& time, const Rules& rules, LedgerMark mark = {},
                                  ReadingsWanted readings = ReadingsWanted::none) const;
  /// The time before `until` to read, to meet each run and label that has come or gone since the mark. Nothing if no
  /// batch of the cluster has.
  [[nodiscard]] std::optional<IntervalSet> time_changed(ClusterKey cluster, LedgerMark since, Instant until,
                                                        const Rules& rules) const;
  /// True if some batch that counts has a record.
  [[nodiscard]] bool has_records(ClusterKey cluster) const;

  struct Added {
    BatchId id = 0;                      ///< 0 if the ledger had all of it.
    std::optional<BatchId> brings_back;  ///< A retracted batch that had some of the same.
    std::vector<Doubt> contradictions;
  };
  /// Stores a batch, unless the ledger has all of it. An output that does not say when it was made, and whose records
  /// the ledger has, keeps their date. `former` is a cluster that has this one's name from now on.
  Added add(Batch batch, Instant now, std::optional<ClusterKey> former = std::nullopt);

  /// Takes a batch out of every answer. It stays in the ledger.
  void retract(BatchId id, const Signature& signature);

 private:
  std::unique_ptr<BatchIndex> index_;
};

}  // namespace gpuacct
