#pragma once

#include <string>
#include <vector>

#include "gpuacct/checks/overview.h"

/// Prometheus' text format. A count that is unknown has no sample.
namespace gpuacct {

/// `complete` is false if something is missing from the counts.
std::string inventory_metrics(const std::vector<Stock>& stocks, Instant at, bool complete);

/// The same, with the health of each source and the number of findings.
std::string overview_metrics(const Overview& overview);

}  // namespace gpuacct
