#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "records.h"

namespace gpuacct::slurm {

/// One run of one job in sacct's text or JSON. A job that was requeued has several.
struct Run {
  Symbol cluster;
  std::string_view id;      ///< `5_0`, `15+1`; empty if the output has only the raw one.
  std::string_view raw_id;  ///< `6`, `16`.
  Usage usage;              ///< Without its workload and its interval.
  Instant start;
  std::optional<Instant> end;
  std::optional<Seconds> lasted;  ///< Elapsed and suspended time: the GPUs stay held through a suspension.
  bool running = false;
};

/// The runs of one sacct output, or of a part of it. A job that is still running shows when the output was made,
/// and every such job is counted until then.
class Runs {
 public:
  void add(Run run);
  void absorb(Runs& other);
  /// Hands the runs to the drafts of their clusters.
  void finish(Intake& intake, Symbol default_cluster = {});

 private:
  struct Part {
    Records::Accounting accounting;
    std::vector<std::pair<Usage, bool>> running;  ///< With whether it has only the raw id.
  };

  [[nodiscard]] Interval claimed_time(const ReadOptions& options) const;

  std::map<Symbol, Part> parts_;
  Interval window_{distant_future, distant_past};  ///< From the earliest end of a job to the latest start.
  std::optional<Instant> captured_;
  std::size_t backwards_ = 0;
};

}  // namespace gpuacct::slurm
