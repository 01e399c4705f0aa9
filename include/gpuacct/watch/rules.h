#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "gpuacct/checks/overview.h"
#include "gpuacct/config/watch.h"

/// From rows to events: what each rule sees now, and which of that is news.
namespace gpuacct {

/// A cluster (for `source_down`, a source), and a node or a finding of it where the rule has several.
using Subject = std::pair<std::string, std::string>;

struct RuleState {
  std::optional<bool> holds;  ///< Nothing if it cannot be told.
  std::string text;           ///< How things stand, in a sentence.
};

struct RuleStates {
  std::map<Subject, RuleState> subjects;
  /// The clusters that answered in full. Nothing changes for any other, and in these what is not listed has ended.
  std::set<std::string> seen;
};

RuleStates judge(const WatchRule& rule, const Overview& overview, const Terms& terms, Notes& notes);

/// The findings of the budgets, which are no cluster's.
struct BudgetFindings {
  std::vector<Finding> findings;
  bool are_all = false;  ///< Every budget's use is known, so one that has no finding has ended.
};
/// Adds them to the verdicts of a rule on findings, unless that is for some clusters or nodes.
void judge_budgets(const WatchRule& rule, const BudgetFindings& budgets, RuleStates& verdicts);

/// What is remembered of a subject.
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

/// `free_whole 4 one_node product A100`: all that the rule asks, and none of its timing.
std::string describe(const WatchRule& rule);
std::string describe(const Filter::Values& scope);

}  // namespace gpuacct
