#pragma once

#include <span>
#include <vector>

#include "gpuacct/base/notes.h"
#include "gpuacct/billing/terms.h"
#include "gpuacct/model/cluster.h"

/// Table entries that match nothing, which are most likely typos.
namespace gpuacct {

/// The clusters that entries in force during `period` are for, each with the place of one.
std::map<Symbol, std::string> clusters_named(const Terms& terms, Interval period);

/// Warns of table entries in force during `period` that name none of these clusters, and so do nothing.
void report_unseen_clusters(const Terms& terms, const std::vector<Symbol>& seen, Interval period, Notes& notes);

/// Likewise of entries for a project, a partition or nodes that the clusters lack, if they have something very like it,
/// and of rates for a product that nothing else names. An entry for something that was merely idle gets no warning.
/// Unless the clusters `are_all`, a product may be in one that was left out.
void report_typos(const Terms& terms, std::span<const Cluster> clusters, Interval period, Notes& notes,
                  bool are_all = true);

}  // namespace gpuacct
