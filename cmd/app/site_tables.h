#pragma once

#include <vector>

#include "app/context.h"
#include "gpuacct/model/cluster.h"

namespace gpuacct::cmd {

/// Lets the aliases table and the allocations have their say on what was read. It comes after the ledger, which keeps
/// what was reported. ColdFront is asked only if the question needs it; the first topic is the command's own.
void apply_site_tables(Context& context, std::vector<Cluster>& clusters, const std::vector<Topic>& topics,
                       Interval period);
void apply_site_tables(Config& config, std::vector<Cluster>& clusters, const std::vector<Topic>& topics,
                       Interval period, Notes& notes);

}  // namespace gpuacct::cmd
