#pragma once

#include <string>
#include <vector>

namespace gpuacct {

/// A site's own sheet has columns that gpuacct has no use for. This refuses one that cannot be passed over without the
/// risk of a wrong bill: a near miss of a key that the header lacks, or a condition that the table cannot have.
/// Headings are in lower case, with `_` for spaces.
void check_further_column(const std::string& heading, const std::vector<std::string>& header,
                          const std::vector<std::string>& keys);

}  // namespace gpuacct
