#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "accounting.h"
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
  void finish(Cluster& cluster, Batch& batch, const ReadOptions& options) override;

  Accounting accounting;
  Limits limits;
  std::vector<Witness> strangers;  ///< Those of nodes that have no name.

 private:
  void date_jobs(Cluster& cluster, const ReadOptions& options);
  void finish_limits(Cluster& cluster);
  void hold_jobs(Cluster& cluster);
  void finish_nodes(Cluster& cluster);
  void pass_on_strangers(Cluster& cluster);
  [[nodiscard]] bool lists_every_job() const;
  void check_jobs_against_list(Cluster& cluster, const ReadOptions& options);
  void finish_history(Cluster& cluster, Batch& batch, const ReadOptions& options);

  std::map<Symbol, NodeRecord> nodes_;
  std::vector<Node> unnamed_;
  std::map<std::string, JobRecord> jobs_;
  std::vector<std::string> disputed_;
};

}  // namespace gpuacct::slurm
