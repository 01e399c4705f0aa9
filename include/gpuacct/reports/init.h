#pragma once

#include <set>
#include <span>
#include <string>

#include "gpuacct/model/cluster.h"
#include "gpuacct/products/filter.h"

namespace gpuacct {

/// A commented first configuration, as YAML, with the learned hostname table. Each product found has a rate that is
/// commented out and is no number, so that nothing has a price until somebody gives it one. The platforms that were
/// `asked` with their defaults become its sources.
std::string starter_config(std::span<const Cluster> clusters, const std::set<Platform>& asked, Instant now,
                           Filter& filter, Notes& notes);

}  // namespace gpuacct
