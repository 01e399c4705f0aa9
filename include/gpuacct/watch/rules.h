#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "gpuacct/checks/overview.h"
#include "gpuacct/config/watch.h"

/// Judges each rule against the current rows, and turns changes into events.
namespace gpuacct {

/// What a rule is judged for: a cluster (or a source, for `source_down`), and for some rules a node or a finding in it.
using Subject = std::pair<std::string, std::string>;

struct RuleState {
  std::optional<bool> holds;  ///< Nothing if it cannot be told.
  std::string text;           ///< How things stand, in a sentence.
};

struct RuleStates {
  std::map<Subject, RuleState> subjects;
  /// The clusters that answered in full. A subject of these that is no longer listed has ended. Those of other clusters
  /// keep their state.
  std::set<std::string> seen;
};

RuleStates judge(const WatchRule& rule, const Overview& overview, const Terms& terms, Notes& notes);

/// The findings on budgets, which belong to no cluster.
struct BudgetFindings {
  std::vector<Finding> findings;
  bool are_all = false;  ///< Every budget's use is known, so one that has no finding has ended.
};
/// Adds them to the verdicts of a rule on findings, unless that is for some clusters or nodes.
void judge_budgets(const WatchRule& rule, const BudgetFindings& budgets, RuleStates& verdicts);

/// What `watch` remembers of a subject between rounds.
struct Standing {
  bool holds = false;                  ///< As last announced.
  std::optional<Instant> other_since;  ///< Since when the opposite has been seen without a break.
};
using Standings = std::map<Subject, Standing>;

struct Event {
  Instant at;
  std::string rule;
  bool started = false;  ///< Else it ended.
  std::string cluster;
  std::string subject;
  std::string text;
};

/// Brings `standings` up to date, and gives what has started or ended.
std::vector<Event> advance(const WatchRule& rule, const RuleStates& verdicts, Instant now, Standings& standings);

/// The rule without its timing, such as `free_whole 4 one_node product A100`.
std::string describe(const WatchRule& rule);
std::string describe(const Filter::Values& scope);

}  // namespace gpuacct
