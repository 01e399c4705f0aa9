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
  /// What a snapshot shows of a run; see SightedRun.
  void add_sighting(const Usage& usage, Instant seen_until, const std::vector<std::int64_t>& ids);

  /// Before a batch is added: removes the copies of its runs that were read in another zone.
  void remove_shifted_copies(const std::vector<Usage>& batch);
  /// And gives the copies of its jobs the accounts that they have in it.
  void correct_accounts(const std::vector<Usage>& batch);
  /// After it: takes from each open row of history the time of which other rows know better.
  void settle_open_rows();

 private:
  void insert(const Usage& usage, Interval when, std::int64_t rank, std::int64_t request);
  /// The record's nodes, written as the other rows of its job have them.
  Symbol nodes_as_stored(const Usage& usage);
  std::int64_t request_id(const Request* request);

  Ledger& ledger_;
  std::int64_t cluster_;
  SpanTable table_;
  std::unordered_map<const Request*, std::int64_t> requests_;
};

}  // namespace gpuacct
