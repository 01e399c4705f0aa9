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

/// The allocations in a file that holds only allocations. Nothing if the file is of another kind.
std::optional<std::vector<Allocation>> read_export(const TextFile& file, const std::string& name, Notes& notes);

/// The allocations with each ColdFront resource replaced by the clusters that it stands for.
std::vector<Allocation> on_clusters(const std::vector<Allocation>& allocations, const ResourceClusters& resources);

/// Fetches the allocations from the server and keeps the reply in `answer`; if `answer` is already set, uses that. If
/// the server fails, returns none and marks the result as incomplete.
std::vector<Allocation> fetch_allocations(const ColdFrontServer& server, std::string& answer, Notes& notes);

}  // namespace gpuacct::coldfront
