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

/// Something that the observations leave open. It makes a result incomplete unless the operator accepts its `time`.
struct Doubt {
  std::string code;  ///< As a note's.
  IntervalSet time;
  std::string text;
};

/// Usage that may have been otherwise. That matters only if it would then cost something else.
struct Guess {
  enum class Kind : std::uint8_t {
    host,   ///< Nothing saw the machine's host at the time.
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
  IntervalSet coverage;         ///< The time for which `usage` is complete, but for the `doubts`.
  std::vector<LabelSpan> labels;
  std::vector<Reading> readings;         ///< United.
  std::vector<Peak> peaks;               ///< United.
  std::map<Symbol, Symbol> project_ids;  ///< By name, where the platform gives a project both.
  std::vector<FormerName> former_names;  ///< Of the projects in use.

  std::vector<Witness> witnesses;  ///< Those of the period. One of a machine has the time in which it was a node.
  /// What held GPUs only for the workloads of another cluster, and is billed there. `reconcile` makes none.
  std::vector<Usage> stand_ins;
  std::map<Symbol, IntervalSet> lent;  ///< Likewise: when another cluster's scheduler handed out a node's cards.
  std::vector<Doubt> doubts;
  std::vector<Guess> guesses;
  /// It has too few days of samples to show whether holders choose their part of a card on a node.
  bool may_hide_portions = false;
};

}  // namespace gpuacct
