#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

#include "gpuacct/model/cluster.h"

/// What the present and the history of two joined clusters have in common. See `lending.h`.
namespace gpuacct::audit {

using Workload = std::pair<Symbol, std::string>;  ///< Its project and name.

/// What the two clusters say of each other.
struct Links {
  std::map<Workload, Symbol> carriers;  ///< The host's workloads that run a node of the other, with that node.
  std::map<Symbol, Symbol> carried;  ///< The host's nodes that have one, likewise, as far as the witnesses name them.
  std::map<Symbol, Symbol> managed;  ///< The host's nodes that are themselves nodes of the other, likewise.
  std::map<Workload, std::set<std::string>> jobs;  ///< An empty id is that of a workload that does not say.
  std::vector<Witness> doubts;

  Links(const std::vector<Witness>& witnesses, const std::unordered_set<Symbol>& batch_nodes);
  [[nodiscard]] std::set<std::string> jobs_of(Symbol project, std::string name) const;
};

/// What one job holds for the host's workloads.
struct Proxy {
  std::map<Symbol, Fraction> units;  ///< By the job's nodes.
  Interval when = no_time;

  /// Moves those on these nodes out of the job's claims, and returns them.
  [[nodiscard]] std::vector<Claim> take_from(Symbol nodes, std::vector<Claim>& claims) const;
};

/// Takes a carrier's cards out of the pools, unless that would leave none. One that asks for none can reach them all.
bool take_part(const std::vector<Claim>& claims, std::vector<Pool>& pools);

Witness unsettled(Symbol subject, Symbol nodes, Interval when, const std::string& why);
Witness unnamed_job(Symbol project, Symbol node, Interval when, const Cluster& batch);
Witness counted_in(const Cluster& batch, Symbol node);

}  // namespace gpuacct::audit
