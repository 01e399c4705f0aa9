#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "gpuacct/ledger/ledger.h"
#include "gpuacct/model/usage.h"

namespace gpuacct {

/// The rows that snapshots have left of one run, under any of the `ids` that its cluster has had. All have the run's
/// start. One that is resized in place has a row for each size in turn, which ends where that size was last seen.
class SightedRun {
 public:
  SightedRun(Ledger& ledger, const std::vector<std::int64_t>& ids, const Usage& usage);

  /// Takes the record in as a new sighting; false if it needs a row of its own. A run's size is as it was seen while it
  /// ran, when DRA and HAMi still said what they had given it. Else it is as the first snapshot after it showed, since
  /// a stopped machine can be changed. The snapshots before this one end at `seen_until`.
  bool update(std::int64_t request, Instant seen_until);

  /// For a record that is one of the rows: where its size begins.
  Instant start_of_size(std::int64_t request);

 private:
  bool update_running(std::int64_t request);
  bool update_ended(std::int64_t request, Instant seen_until);
  /// The rows go between `head` and `tail`, in which ?5 is the run's start and `more` are from ?6 on.
  template <typename... More>
  std::int64_t ask(const std::string& head, const std::string& tail, const More&... more);

  Ledger& ledger_;
  const Usage& usage_;
  std::string where_;
};

}  // namespace gpuacct
