#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "gpuacct/readers/reader.h"
#include "job.h"
#include "node.h"
#include "tres_limits.h"

namespace gpuacct::slurm {

/// The nodes, live jobs and accounting records of one cluster, from any number of outputs.
class Records final : public Draft {
 public:
  static constexpr Platform platform = Platform::slurm;

  void add_node(NodeRecord record);
  /// sinfo can count nodes without naming them. They are used only if no output names any.
  void add_unnamed_nodes(std::vector<Node> nodes);
  void add_job(JobRecord record);

  void absorb(Draft& other) override;
  void finish(Cluster& cluster, const ReadOptions& options) override;

  /// What sacct gave.
  struct Accounting {
    std::vector<std::vector<Usage>> batches;
    /// Records that have only JobIDRaw, and the JobID of the array tasks and components for which that differs.
    std::vector<Usage> by_raw_id;
    std::vector<std::pair<std::int64_t, std::string>> ids;
    /// The time for which the outputs are taken to hold every job.
    IntervalSet covered;
    bool coverage_assumed = false;
    std::set<RunId> unsettled;
    bool has_jobs = false;
    bool has_gpus = false;

    void absorb(Accounting& other);
  };
  Accounting accounting;
  Limits limits;

 private:
  void date_jobs(Cluster& cluster, const ReadOptions& options);
  void finish_limits(Cluster& cluster);
  void hold_jobs(Cluster& cluster);
  void finish_nodes(Cluster& cluster);
  void finish_history(Cluster& cluster);

  std::map<Symbol, NodeRecord> nodes_;
  std::vector<Node> unnamed_;
  std::map<std::string, JobRecord> jobs_;
  std::vector<std::string> disputed_;
};

}  // namespace gpuacct::slurm
