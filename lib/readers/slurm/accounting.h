#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "gpuacct/readers/reader.h"

namespace gpuacct::slurm {

/// What sacct gave of one cluster, in any number of outputs.
struct Accounting {
  std::vector<std::vector<Usage>> batches;  ///< The runs that have ended, by output.
  std::vector<Usage> open;                  ///< Those that have not.
  std::vector<Usage> moments;               ///< Those that ended at their start, as one that Slurm lost does.
  /// Records that have only JobIDRaw, and the JobID of the array tasks and components for which that differs.
  std::vector<Usage> by_raw_id;
  std::vector<std::pair<std::int64_t, std::string>> ids;
  Interval tasks_without_raw_id = no_time;  ///< The time of those that have only JobID.

  /// The time for which the outputs are taken to hold every job.
  IntervalSet covered;
  bool coverage_assumed = false;
  /// For each saved output, the first day that its jobs show it to have been asked about.
  std::set<Instant> first_days;
  /// Why outputs are not of the period that was stated, and whether any is.
  std::set<std::string> misfits;
  bool fits = false;
  bool has_jobs = false;
  bool has_gpus = false;

  /// Puts a record that has its JobID where it belongs; `ended` is the batch.
  void store(const Usage& usage, std::vector<Usage>& ended) {
    (usage.ending == Ending::open ? open : usage.when.empty() ? moments : ended).push_back(usage);
  }
  void absorb(Accounting& other);
  /// Adds the usage and the coverage.
  void finish(Cluster& cluster, const ReadOptions& options);

 private:
  void name_raw_ids(Cluster& cluster);
  void settle_open_runs(const std::vector<Usage>& ended);
};

}  // namespace gpuacct::slurm
