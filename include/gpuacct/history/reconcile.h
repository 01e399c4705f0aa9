#pragma once

#include <map>
#include <string>
#include <vector>

#include "gpuacct/history/observations.h"
#include "gpuacct/model/cluster.h"
#include "gpuacct/model/coverage.h"

namespace gpuacct {

/// Batches into history. Of two reports on the same thing, the one observed later counts; silence takes nothing back.
/// Nothing here reads a file, a ledger or a clock, so files and the ledger cannot give different answers.

struct Rules {
  Seconds gap_tolerance = hour;
  /// A name that a project was given after this batch is ignored, unless it had none.
  BatchId names_until = INT64_MAX;
};

/// A workload of which something is not known for a time.
struct OpenQuestion {
  enum class Kind : std::uint8_t {
    end,            ///< It was last seen running, and what came later does not list it.
    size,           ///< No listing saw the size that it had.
    contradiction,  ///< Two reports differ, and nothing says which is the later.
    repetition,     ///< Two reports are either two runs, or one run in two time zones.
    release,        ///< It was stopped, and let go of its GPUs at some instant of this time.
  };
  Kind kind = Kind::end;
  std::string workload;
  Interval when;
};

/// What is known of one node at all times.
struct NodeTimeline {
  std::vector<NodeSpan> spans;  ///< In order, and apart.
  /// Its snapshots and configurations, each with the instant from which it is the latest.
  std::vector<std::pair<Instant, Node>> descriptions;
  IntervalSet portioned;  ///< When a holder that chooses no part of a card gets a whole one.

  friend bool operator==(const NodeTimeline&, const NodeTimeline&) = default;
};

struct ProjectTimelines {
  /// By id. Each name holds from its instant until the next, and the first also before.
  std::map<Symbol, std::map<Instant, Symbol>> names;
  std::map<Symbol, std::vector<Symbol>> ids;  ///< Of all that have had the name.
};

/// All that some batches tell of a cluster. Projects that have ids still go by them.
struct Past {
  Coverage coverage;
  std::vector<Usage> usage;
  std::vector<LabelSpan> labels;
  std::vector<Reading> readings;
  std::vector<Peak> peaks;
  std::vector<Witness> witnesses;
  std::map<Symbol, NodeTimeline> nodes;
  ProjectTimelines projects;
  std::vector<OpenQuestion> questions;
  std::vector<Guess> guesses;
};

Past reconcile(Observations observations, const Rules& rules);

/// The coverage alone, which needs no records.
Coverage coverage_of(const Observations& observations, const Rules& rules);

/// The cluster as it was in `period`: what overlaps that, with what its nodes were before and after as far as that
/// tells what they were within it. Its snapshot has the nodes as they were last described.
Cluster during(const Past& past, Interval period);

/// The clusters of files that are read without a ledger, each with the history of its one batch. What lies outside
/// the period stays. Two that are one cluster under two names are refused.
std::vector<Cluster> with_history(std::vector<ClusterInput> inputs, Interval period, const Rules& rules);

/// What the outputs of one batch contradict each other on.
std::vector<Doubt> contradictions_in(const Batch& batch);

}  // namespace gpuacct
