#pragma once

#include <string>
#include <vector>

#include "gpuacct/output/table.h"
#include "gpuacct/quotas/quota_why.h"

namespace gpuacct {

/// For a person to read.
std::string tell_stories(const std::vector<QuotaStory>& stories);
/// The same as flat rows, each with its `role`.
Table stories_table(const std::vector<QuotaStory>& stories);

}  // namespace gpuacct
