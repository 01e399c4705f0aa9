#pragma once

#include <map>
#include <string>
#include <vector>

#include "gpuacct/history/observations.h"
#include "gpuacct/model/cluster.h"
#include "gpuacct/model/coverage.h"

namespace gpuacct {

/// Turns batches into history. If two reports describe the same thing, the one observed later counts. A report that
/// leaves something out does not remove it. Nothing here reads a file, a ledger or a clock, so files and the ledger
/// cannot give different answers.

struct Rules {
  Seconds gap_tolerance = hour;
  /// A project's renaming after this batch is ignored. Its first name is always used.
  BatchId names_until = INT64_MAX;
};

/// Something that is not known about a workload for some time.
struct OpenQuestion {
  enum class Kind : std::uint8_t {
    end,            ///< It was last seen running, and later data does not list it.
    size,           ///< No listing shows the size that it had then.
    contradiction,  ///< Two reports differ, and nothing says which is the later.
    repetition,     ///< Two reports are either two runs, or one run in two time zones.
    release,        ///< It was stopped, and freed its GPUs at an unknown instant in this time.
  };
  Kind kind = Kind::end;
  std::string workload;
  Interval when;
};

/// What is known of one node at all times.
struct NodeTimeline {
  std::vector<NodeSpan> spans;  ///< In order of time, without overlaps.
  /// The node as each snapshot or configuration described it, with the instant from which that description applies.
  std::vector<std::pair<Instant, Node>> descriptions;
  /// When holders could choose a part of a card, so that one that chose none got a whole card.
  IntervalSet portioned;

  friend bool operator==(const NodeTimeline&, const NodeTimeline&) = default;
};

struct ProjectTimelines {
  /// The names of each project id. A name applies from its instant until the next; the first name also applies to all
  /// earlier time.
  std::map<Symbol, std::map<Instant, Symbol>> names;
  std::map<Symbol, std::vector<Symbol>> ids;  ///< For each name, the ids of all projects that have had it.
};

/// Everything that some batches say about a cluster. Projects that have ids are still named by their ids.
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

/// The cluster as it was in `period`: the records that overlap it, and the descriptions of nodes from before and after
/// it that are needed to know what the nodes were. Its snapshot has the nodes as they were last described.
Cluster during(const Past& past, Interval period);

/// Gives each cluster that was read from files, without a ledger, the history of its one batch. Records outside
/// `period` are kept. Fails if two of the clusters are one cluster under two names.
std::vector<Cluster> with_history(std::vector<ClusterInput> inputs, Interval period, const Rules& rules);

/// The jobs about which the outputs of one batch contradict each other.
std::vector<Doubt> contradictions_in(const Batch& batch);

}  // namespace gpuacct
