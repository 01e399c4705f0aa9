#pragma once

#include <span>
#include <string>
#include <vector>

#include "gpuacct/model/cluster.h"
#include "gpuacct/products/filter.h"

namespace gpuacct {

/// One limit as two projects have it. Either is null where that project's input lacks it.
struct QuotaDifference {
  std::string scope;
  const Quota* left = nullptr;
  const Quota* right = nullptr;

  [[nodiscard]] const Quota& either() const { return left != nullptr ? *left : *right; }
};

struct ProjectLimits {
  Symbol project;
  std::vector<const Quota*> limits;
};

/// The limits on the one project that the clusters have and the filter keeps. Several projects, or none, are an Error.
ProjectLimits limits_of_one_project(std::span<const Cluster> clusters, Filter& filter);

/// Joined by scope and metric; on-demand first, and limits on other things than GPUs last.
/// Where each side has one quota and only their names differ, the two are compared.
std::vector<QuotaDifference> diff_quotas(const std::vector<const Quota*>& left, const std::vector<const Quota*>& right,
                                         Filter& filter);

}  // namespace gpuacct
