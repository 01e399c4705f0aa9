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
struct JobRow {
  Symbol cluster;
  std::string_view id;      ///< `5_0`, `15+1`; empty if the output has only the raw one.
  std::string_view raw_id;  ///< `6`, `16`.
  Usage usage;              ///< Without its workload and its interval.
  RunFacts facts;
  Instant start;
  std::optional<Instant> end;
  std::optional<Seconds> lasted;  ///< Elapsed and suspended time: the GPUs stay held through a suspension.
  bool running = false;
  /// It has no end, and started in the hour that repeats: `start` is the later reading, and this the earlier.
  std::optional<Instant> earlier_start;
  std::optional<Instant> submitted;
};

/// Takes `CANCELLED by 1001` too, and the two states that are longer than sacct's default column.
inline void read_job_state(std::string_view state, RunFacts& facts) {
  facts.state = Symbol(state == "OUT_OF_ME+" ? "OUT_OF_MEMORY" : state.substr(0, state.find_first_of(" +")));
  facts.succeeded = state == "COMPLETED";
}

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

  void add(JobRow& run);
  /// For a run that has been added, and that shows something like a GPU which is not counted.
  void add_strangers(const JobRow& run, const std::vector<Witness>& strangers);
  /// `other` has one of so many `parts` of the output.
  void absorb(Runs& other, std::size_t parts);
  /// Hands the runs to the drafts of their clusters.
  void finish(Intake& intake, Symbol default_cluster = {});

 private:
  struct Running {
    Run run;
    std::optional<Instant> earlier_start;
  };
  struct Part {
    Accounting accounting;
    RunList ended;
    std::vector<Running> running;
    bool has_run_of_no_length = false;
    std::map<Witness, IntervalSet> strangers;  ///< The time of each, apart from it.
  };
  /// The earliest start or the latest end, and how many runs have it.
  struct Edge {
    Instant at;
    std::size_t runs = 0;

    void take(Edge other, bool is_further) {
      if (is_further) *this = {other.at, 0};
      if (at == other.at) runs += other.runs;
    }
  };

  [[nodiscard]] Interval evident_days(const ReadOptions& options) const;
  [[nodiscard]] Interval claimed_time(const ReadOptions& options) const;
  [[nodiscard]] bool is_of_other_days(Interval period, const ReadOptions& options) const;
  bool settle_repeated_hour();
  [[nodiscard]] Interval cut_window(const ReadOptions& options) const;
  void describe(const Intake& intake, Instant captured, bool has_jobs, SacctOutput& output, Notes& notes) const;

  std::map<Symbol, Part> parts_;
  Interval window_ = no_time;              ///< From the earliest end of a job to the latest start.
  Interval extent_ = no_time;              ///< From the earliest submission to the latest end.
  Instant last_submitted_ = distant_past;  ///< A job's start stands in for a submission that is not shown.
  Edge first_start_{distant_future};
  Edge last_end_{distant_past};
  std::optional<Instant> captured_;
  bool is_cut_to_window_ = false;  ///< A running job has an End, as with -T, so `captured_` is only the window's end.
  bool has_only_raw_ids_ = false;
  std::size_t backwards_ = 0;  ///< The jobs with GPUs that end before they start, by more than clocks drift.
};

}  // namespace gpuacct::slurm
