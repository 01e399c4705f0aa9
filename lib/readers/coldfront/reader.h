#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpuacct/readers/coldfront_server.h"
#include "gpuacct/readers/reader.h"

/// ColdFront's `GET /api/allocations`, as NERC's plugin gives it and as ColdFront's own API does.
namespace gpuacct::coldfront {

/// Puts the allocations on an OpenStack cluster, from which they are handed to the clusters that they are for.
Reader reader();

/// The allocations in a file that is nothing else. Nothing if it is of another kind.
std::optional<std::vector<Allocation>> read_export(const TextFile& file, const std::string& name, Notes& notes);

/// With the name of a cluster in place of each resource that stands for one.
std::vector<Allocation> on_clusters(const std::vector<Allocation>& allocations, const ResourceClusters& resources);

/// Asks a server, unless there is an `answer` already, and keeps that. If it fails there are none, and the result is
/// incomplete.
std::vector<Allocation> fetch_allocations(const ColdFrontServer& server, std::string& answer, Notes& notes);

}  // namespace gpuacct::coldfront
