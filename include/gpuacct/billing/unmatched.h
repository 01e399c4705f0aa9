#pragma once

#include <optional>
#include <set>
#include <span>
#include <vector>

#include <functional>
#include <string>
#include "gpuacct/base/notes.h"
#include "gpuacct/billing/terms.h"
#include "gpuacct/model/cluster.h"

/// Table entries that match nothing, which are most likely typos.
namespace gpuacct {

/// The clusters that entries in force during `period` are for, each with the place of one.
std::map<Symbol, std::string> clusters_named(const Terms& terms, Interval period);

/// Warns of table entries in force during `period` that name none of these clusters, and so do nothing.
void report_unseen_clusters(const Terms& terms, const std::vector<Symbol>& seen, Interval period, Notes& notes);

/// The one of the `known` names that `name` is most likely a typo for.
std::optional<std::string> lookalike(std::string_view name, const std::set<Symbol>& known);

/// An entry that matches nothing, and was most likely meant to.
struct Typo {
  std::string origin;
  std::string name;  ///< As the entry has it.
  std::string text;
  /// Applies the suggested correction to the tables. Empty if the input has nothing like the name.
  std::function<void(Terms&)> correct;
};

/// Finds entries whose project, class, QOS, partition, nodes or cluster is not in the input but is very like one that
/// is, and rates for a product that nothing else names. An entry for something that was merely idle is not a typo.
/// Products are checked only if the clusters `are_all`.
std::vector<Typo> find_typos(const Terms& terms, std::span<const Cluster> clusters, Interval period, bool are_all);

}  // namespace gpuacct
