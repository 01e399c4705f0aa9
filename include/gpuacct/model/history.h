#pragma once

#include <map>
#include <string>
#include <vector>

#include "gpuacct/base/notes.h"
#include "gpuacct/model/node.h"
#include "gpuacct/model/reading.h"
#include "gpuacct/model/usage.h"
#include "gpuacct/model/witness.h"

namespace gpuacct {

/// Something that the observations do not settle. It makes a result incomplete unless `accepted_gaps` covers its
/// `time`.
struct Doubt {
  std::string code;  ///< The code of the note that reports it.
  IntervalSet time;
  std::string text;
};

/// Usage of which some detail was guessed. It is reported only if the other possibility would cost a different amount.
struct Guess {
  enum class Kind : std::uint8_t {
    host,   ///< No listing shows the machine's host at that time.
    later,  ///< It may have been an hour later.
    times,  ///< The machine has no GPUs, and its events are missing or end too soon.
  };
  Kind kind = Kind::host;
  Usage usage;
};

/// A name that a project has had, and no longer has.
struct FormerName {
  Symbol name;
  Symbol id;
  Symbol present;
};

/// What happened in one cluster, each fact once, in the platform's raw units. Only `reconcile` makes it.
struct History {
  std::vector<Usage> usage;     ///< No two records of one run overlap.
  std::vector<NodeSpan> nodes;  ///< No two spans of one node overlap.
  IntervalSet coverage;         ///< The time for which `usage` is complete, apart from the `doubts`.
  std::vector<LabelSpan> labels;
  std::vector<Reading> readings;         ///< One for each key; see `unite`.
  std::vector<Peak> peaks;               ///< One for each run of a step; see `unite`.
  std::map<Symbol, Symbol> project_ids;  ///< Ids by name, where the platform gives a project both.
  std::vector<FormerName> former_names;  ///< Of the projects in use.

  /// The period's witnesses. A `machine` witness has the time in which the machine was a node.
  std::vector<Witness> witnesses;
  /// Usage that held GPUs only for another cluster's workloads, which are billed there. `reconcile` leaves it empty.
  std::vector<Usage> stand_ins;
  /// For each node, when another cluster's scheduler handed out its cards. `reconcile` leaves it empty.
  std::map<Symbol, IntervalSet> lent;
  std::vector<Doubt> doubts;
  std::vector<Guess> guesses;
  /// There are too few days of samples to show whether holders can choose a part of a card on some node.
  bool may_hide_portions = false;
};

}  // namespace gpuacct
