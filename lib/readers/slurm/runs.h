#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "gpuacct/base/error.h"
#include "gpuacct/base/hostlist.h"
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
  /// It has no end, and started in the hour that repeats: `start` is the later reading, and this the earlier.
  std::optional<Instant> earlier_start;
  std::optional<Instant> submitted;
};

/// Refuses a NodeList that stands for far more nodes than the job was allocated, before anything expands it.
/// `allocated` is asked only for a long list, and gives nothing if the output does not say.
template <typename Allocated>
void check_node_count(std::string_view nodes, const Allocated& allocated) {
  constexpr std::int64_t few = 64;
  const auto listed = static_cast<std::int64_t>(nodes.find('[') == std::string_view::npos ? 0 : count_hostlist(nodes));
  if (listed <= few) return;
  const std::optional<std::int64_t> count = allocated();
  if (count && (listed - few) / 2 > *count)
    fail("its NodeList has {} nodes and its AllocTRES {}; save the command's output again, unedited", listed, *count);
}

/// The runs of one sacct output, or of a part of it. A job that is still running shows when the output was made,
/// and every such job is counted until then.
class Runs {
 public:
  bool guessed_hour = false;  ///< Nothing told which reading of a time in the hour that repeats is right.

  void add(Run& run);
  /// `other` has one of so many `parts` of the output.
  void absorb(Runs& other, std::size_t parts);
  /// Hands the runs to the drafts of their clusters.
  void finish(Intake& intake, Symbol default_cluster = {});

 private:
  struct Running {
    Usage usage;
    bool has_only_raw_id = false;
    std::optional<Instant> earlier_start;
  };
  struct Part {
    Accounting accounting;
    std::vector<Usage> records;
    std::vector<Running> running;

    void store(const Usage& usage, bool has_only_raw_id);
  };

  [[nodiscard]] Interval evident_days(const ReadOptions& options) const;
  [[nodiscard]] Interval claimed_time(const ReadOptions& options) const;
  [[nodiscard]] bool is_of_other_days(Interval period, const ReadOptions& options) const;
  bool settle_repeated_hour();
  void claim_time(const Intake& intake, Instant captured, Accounting& accounting, Notes& notes) const;

  std::map<Symbol, Part> parts_;
  Interval window_ = no_time;              ///< From the earliest end of a job to the latest start.
  Interval extent_ = no_time;              ///< From the earliest submission to the latest end.
  Instant last_submitted_ = distant_past;  ///< A job's start stands in for a submission that is not shown.
  std::optional<Instant> captured_;
  std::size_t backwards_ = 0;
};

}  // namespace gpuacct::slurm
