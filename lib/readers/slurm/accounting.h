#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpuacct/readers/reader.h"

namespace gpuacct::slurm {

/// What one run of sacct printed of one cluster.
struct SacctOutput {
  std::string name;
  Observation observation;
  RunList runs;  ///< Those that have ended.
  std::vector<Run> running;
  bool has_only_raw_ids = false;
  /// For a saved one, the first day that its jobs show it to have been asked about.
  std::optional<Instant> first_day;
  Interval evident = no_time;     ///< From the earliest end of a job to the latest start.
  Instant newest = distant_past;  ///< The latest time in it.
  std::vector<Witness> strangers;
  bool coverage_is_assumed = false;
  std::string misfit;  ///< Why it is not of the period that was named; empty if it may be.
};

/// What sacct gave of one cluster, in any number of outputs.
struct Accounting {
  std::vector<SacctOutput> outputs;
  /// The JobID of the array tasks and components whose JobIDRaw differs.
  std::vector<std::pair<std::int64_t, std::string>> ids;
  Interval tasks_without_raw_id = no_time;  ///< The time of those that have only JobID.
  bool has_jobs = false;
  bool has_gpus = false;
  std::vector<Witness> totals;  ///< From sreport.

  void absorb(Accounting& other);
  void add_totals(Batch& batch, Instant now);
  void finish(Cluster& cluster, Batch& batch, const ReadOptions& options);

 private:
  void name_raw_ids(Cluster& cluster, Batch& batch);
  void leave_out_silence(Cluster& cluster, const ReadOptions& options);
  [[nodiscard]] IntervalSet time_without_output() const;
};

}  // namespace gpuacct::slurm
