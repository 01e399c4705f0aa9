#pragma once

#include <map>
#include <span>
#include <string>

#include "gpuacct/model/cluster.h"
#include "gpuacct/products/filter.h"

namespace gpuacct {

/// The platforms that were asked without a configured source, each with the further keys that its source needs.
using AskedPlatforms = std::map<Platform, std::map<std::string, std::string>>;

/// A commented first configuration, as YAML, with the learned hostname table. Each product found has a rate that is
/// commented out and is no number, so that nothing has a price until somebody gives it one. The platforms that were
/// `asked` become its sources.
std::string starter_config(std::span<const Cluster> clusters, const AskedPlatforms& asked, Instant now, Filter& filter,
                           Notes& notes);

}  // namespace gpuacct
