#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "gpuacct/billing/terms.h"
#include "gpuacct/ledger/history.h"
#include "gpuacct/readers/fetch.h"

namespace gpuacct {

/// Brings files and sources into a ledger. Each batch is stored whole or not at all.
class Collector {
 public:
  Collector(Ledger& ledger, const Terms& terms, std::span<const Reader> readers, ReadOptions options);

  void collect_files(std::span<const Input> inputs, Notes& notes);
  /// The sources are asked in parallel. Without a `period`, each is asked for the time since its last collection, the
  /// last two days again, its recent gaps, and the runs that it has stopped listing. The first collection begins at its
  /// `from`, or else at the start of last month. A snapshot is taken of a source without history, and of one with
  /// samples, for what those do not show.
  void collect_sources(std::span<const Source> sources, std::optional<Interval> period, Notes& notes);

  /// By cluster.
  [[nodiscard]] std::vector<Collected> collected() const;
  /// Called with the seconds of history that have been asked for, and those that will be.
  std::function<void(Seconds, Seconds)> progress;

 private:
  [[nodiscard]] IntervalSet due(const Source& source, const std::vector<Coverage>& known) const;
  void collect_source(const Source& source, const IntervalSet& due, bool settles, Notes& notes);
  /// Returns the names of the clusters that it gave; nothing if the source keeps no history.
  std::optional<std::set<Symbol>> collect_history(const Source& source, IntervalSet due, Notes& notes);
  std::vector<ClusterInput> read(std::span<const Input> inputs, Notes& notes, bool beside_samples = false);
  void collect_beside_samples(const Source& source, const std::set<Symbol>& names, Notes& notes);
  /// `failures` are what went wrong beside the data.
  void store(std::vector<ClusterInput> inputs, const Notes& failures, Notes& notes, bool from_unnamed_source = false);
  /// The caller holds the mutex and a Transaction.
  Batches& batches();
  [[nodiscard]] Rules rules() const { return {.gap_tolerance = terms_.gap_tolerance}; }
  std::optional<ClusterKey> unnamed_self(const Cluster& cluster, bool from_unnamed_source);
  IntervalSet starts_of_lost_runs(ClusterKey cluster);

  Ledger& ledger_;
  const Terms& terms_;
  std::span<const Reader> readers_;
  ReadOptions options_;
  std::mutex mutex_;
  std::unique_ptr<Batches> batches_;
  std::map<Symbol, Collected> collected_;
  Seconds done_ = 0;
  Seconds all_ = 0;
};

}  // namespace gpuacct
