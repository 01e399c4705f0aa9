#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

#include "gpuacct/model/cluster.h"

/// Code shared by the joins of snapshots and of history. `lending.h` explains the terms.
namespace gpuacct::audit {

using Workload = std::pair<Symbol, std::string>;  ///< Its project and name.

/// What the two clusters say of each other.
struct Links {
  std::map<Workload, Symbol> carriers;  ///< Each carrier, with the batch node that it runs.
  std::map<Symbol, Symbol> carried;     ///< Each host node that is known to have a carrier, with the batch node.
  std::map<Symbol, Symbol> managed;     ///< Each host node that is itself a batch node, with its name there.
  /// Each workload's proxy jobs. An empty id means that the job is not named.
  std::map<Workload, std::set<std::string>> jobs;
  std::vector<Witness> doubts;

  Links(const std::vector<Witness>& witnesses, const std::unordered_set<Symbol>& batch_nodes);
  [[nodiscard]] std::set<std::string> jobs_of(Symbol project, std::string name) const;
};

/// What one job holds for the host's workloads.
struct Proxy {
  std::map<Symbol, Fraction> units;  ///< By the job's nodes.
  Interval when = no_time;

  /// Moves the units that are on `nodes` out of the job's claims, and returns them.
  [[nodiscard]] std::vector<Claim> take_from(Symbol nodes, std::vector<Claim>& claims) const;
};

/// Takes a carrier's cards out of the pools. Returns false, and changes nothing, if the carrier has the whole node: it
/// asks for all cards, or for none and so can reach them all.
bool take_part(const std::vector<Claim>& claims, std::vector<Pool>& pools);

Witness unsettled(Symbol subject, Symbol nodes, Interval when, const std::string& why);
Witness unnamed_job(Symbol project, Symbol node, Interval when, const Cluster& batch);
Witness counted_in(const Cluster& batch, Symbol node);

}  // namespace gpuacct::audit
