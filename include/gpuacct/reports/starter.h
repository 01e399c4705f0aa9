#pragma once

#include <span>
#include <string>

#include "gpuacct/model/cluster.h"
#include "gpuacct/products/filter.h"

namespace gpuacct {

/// A commented first configuration, as YAML, with the learned hostname table. Each product found has a rate that is
/// commented out and is no number, so that nothing has a price until somebody gives it one.
std::string starter_config(std::span<const Cluster> clusters, Instant now, Filter& filter, Notes& notes);

}  // namespace gpuacct
