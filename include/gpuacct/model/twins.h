#pragma once

#include <vector>

#include "gpuacct/model/cluster.h"

namespace gpuacct {

/// Refuses two clusters that are one cluster under two names, which would be counted and billed twice.
void refuse_twins(const std::vector<Cluster>& clusters);

}  // namespace gpuacct
