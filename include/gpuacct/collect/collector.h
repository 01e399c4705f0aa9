#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "gpuacct/ledger/history.h"
#include "gpuacct/readers/fetch.h"

namespace gpuacct {

/// Brings files and sources into a ledger. Each batch is stored whole or not at all.
class Collector {
 public:
  Collector(Ledger& ledger, const Terms& terms, std::span<const Reader> readers, ReadOptions options);

  void collect_files(std::span<const Input> inputs, Notes& notes);
  /// The sources are asked side by side. Without a `period`, each is asked from where it stopped, for the last two
  /// days again, and for its recent gaps and the runs that it has stopped listing; at first, from its `from` or the
  /// start of last month. One that keeps no history is asked for a snapshot.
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
  std::vector<Cluster> read(std::span<const Input> inputs, Notes& notes);
  void store(const std::vector<Cluster>& clusters, Notes& notes, bool from_unnamed_source = false);

  Ledger& ledger_;
  const Terms& terms_;
  std::span<const Reader> readers_;
  ReadOptions options_;
  std::mutex mutex_;
  std::map<Symbol, Collected> collected_;
  Seconds done_ = 0;
  Seconds all_ = 0;
};

}  // namespace gpuacct
