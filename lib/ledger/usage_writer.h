#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "gpuacct/ledger/ledger.h"
#include "gpuacct/model/usage.h"
#include "span_table.h"

namespace gpuacct {

/// Writes the rows of `usage` of one cluster, so that the order in which things are collected does not matter.
class UsageWriter {
 public:
  UsageWriter(Ledger& ledger, std::int64_t cluster);

  /// A record of history, or the part of it that is `when`.
  void add(const Usage& usage, Interval when, std::int64_t rank);
  /// A run's size is as it was seen while it ran, when DRA and HAMi still said what they had given it. Else it is as
  /// the first snapshot after it showed, since a stopped machine can be changed. The snapshots before this one end at
  /// `seen_until`. The run may be stored under any of the `ids` that the cluster has had.
  void add_sighting(const Usage& usage, Instant seen_until, const std::vector<std::int64_t>& ids);

  /// Before a batch is added: removes the copies of its runs that were read in another zone.
  void remove_shifted_copies(const std::vector<Usage>& batch);
  /// And gives the copies of its jobs the accounts that they have in it.
  void correct_accounts(const std::vector<Usage>& batch);
  /// After it: takes from each open row of history the time of which other rows know better.
  void settle_open_rows();

 private:
  void insert(const Usage& usage, Interval when, std::int64_t rank, std::int64_t request);
  /// False if that cluster does not have the run.
  bool update_run(const Usage& usage, Instant seen_until, std::int64_t cluster);
  /// The record's nodes, written as the other rows of its job have them.
  Symbol nodes_as_stored(const Usage& usage);
  std::int64_t request_id(const Request* request);

  Ledger& ledger_;
  std::int64_t cluster_;
  SpanTable table_;
  std::unordered_map<const Request*, std::int64_t> requests_;
};

}  // namespace gpuacct
