#pragma once

#include <string>
#include <vector>

#include "gpuacct/checks/checks.h"
#include "gpuacct/output/table.h"

namespace gpuacct {

Table findings_table(const std::vector<ClusterFinding>& findings);
/// For a person to read: three lines for each, with the fix whole so that it can be pasted.
std::string describe_findings(const std::vector<ClusterFinding>& findings);

}  // namespace gpuacct
