#pragma once

#include <string>
#include <vector>

#include "gpuacct/model/cluster.h"
#include "gpuacct/model/product.h"
#include "gpuacct/reports/quota_why.h"

/// The limits that stand in the way of a workload, for the reports that speak of them.
namespace gpuacct {

/// The limits on the project that have no room for these needs, those on GPUs first.
std::vector<Block> blocks_of(const Cluster& cluster, Symbol project, const std::vector<Draw>& needs);

/// An amount in a limit's own measure: `6.1`, `24.06Gi`.
std::string describe_amount(const Quota& quota, const Fraction& amount);
/// `limits.cpu (needs 6.1, 0.8 free)`, with commas between them.
std::string describe_blocks(const std::vector<Block>& blocks);
/// `1 V100-PCIE-32GB`, `0.43 A100`, `2 GPUs`.
std::string describe_gpus(const std::optional<Product>& product, const std::optional<Fraction>& gpus);

}  // namespace gpuacct
