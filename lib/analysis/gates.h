#pragma once

#include <vector>

#include "gpuacct/analysis/need.h"

/// Which of a project's limits a job has to pass.
namespace gpuacct {

/// Those in one region that are on the need's card and of this class. The cap on all regions is not among them.
std::vector<const Quota*> regional_gates(const std::vector<const Quota*>& limits, Symbol region, const Need& need,
                                         QuotaClass quota_class);

/// For a platform without regions.
std::vector<const Quota*> plain_gates(const std::vector<const Quota*>& limits, const Need& need);

/// The class that the need's type and manner ask for.
QuotaClass class_of(const Need& need, bool spot);

/// True if the limit is on the need's GPUs, whether or not this job would come under it.
bool is_on(const Quota& quota, const Need& need);

}  // namespace gpuacct
