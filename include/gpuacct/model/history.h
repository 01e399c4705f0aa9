#pragma once

#include <map>
#include <vector>

#include "gpuacct/base/interval.h"
#include "gpuacct/base/symbol.h"
#include "gpuacct/model/node.h"
#include "gpuacct/model/reading.h"
#include "gpuacct/model/usage.h"

namespace gpuacct {

/// What happened in one cluster over time.
struct History {
  std::vector<Usage> usage;     ///< No two records of one workload overlap.
  std::vector<NodeSpan> nodes;  ///< No two spans of one node overlap.
  IntervalSet coverage;         ///< The time for which `usage` is complete.
  std::vector<LabelSpan> labels;
  std::vector<Reading> readings;         ///< United.
  std::vector<Peak> peaks;               ///< United.
  std::map<Symbol, Symbol> project_ids;  ///< By name, where the platform gives a project both.
};

}  // namespace gpuacct
