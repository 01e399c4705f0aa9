#pragma once

#include <map>
#include <vector>

#include "accounting.h"
#include "node.h"

namespace gpuacct::slurm {

/// Witnesses of what nodes hand out and accounting does not record: shards, MPS, and GRES that look like GPUs. A job
/// that holds only such things seems to hold nothing.
std::vector<Witness> unaccounted(const std::map<Symbol, NodeRecord>& nodes, const Accounting& accounting,
                                 const ReadOptions& options);

}  // namespace gpuacct::slurm
