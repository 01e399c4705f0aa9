#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "gpuacct/billing/projects.h"
#include "gpuacct/ledger/ledger.h"
#include "gpuacct/model/cluster.h"

/// A project that has an id can be renamed, or deleted and then known by its id alone. So its usage is stored under the
/// id, and time that has been collected keeps the name that it had, so that neither changes a closed month. `ids` are
/// the cluster's under all of its names.
namespace gpuacct {

/// Comes before the cluster's coverage is stored: a new name holds from where the earlier coverage ends.
void store_project_names(Ledger& ledger, const Cluster& cluster, std::int64_t id, const std::vector<std::int64_t>& ids);

/// The record as it is stored.
Usage by_project_id(Usage usage, const Cluster& cluster);

/// Fills in the cluster's project_ids, and gives its usage the names of the time. Warns of the entries in
/// `table` that no longer reach a project. `tables_id` is as for load_history.
void apply_project_names(Ledger& ledger, const std::vector<std::int64_t>& ids, std::optional<std::int64_t> tables_id,
                         Interval period, const ProjectTable& table, Cluster& cluster);

}  // namespace gpuacct
