#pragma once

#include <cstdint>
#include <vector>

#include "gpuacct/billing/terms.h"
#include "gpuacct/ledger/ledger.h"
#include "gpuacct/model/cluster.h"

/// Readings into the ledger and out again. Callers hold a Transaction.
namespace gpuacct {

/// Merges a cluster's readings and peaks with those stored under its row `id`. Storing them again changes nothing.
void store_readings(Ledger& ledger, const Cluster& cluster, std::int64_t id);

/// Gives the clusters that `load_history` returned their readings in `period`, and adds the lone hosts that have any.
void load_readings(Ledger& ledger, Interval period, const Terms& terms, std::vector<Cluster>& clusters);

}  // namespace gpuacct
