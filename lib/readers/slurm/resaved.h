#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gpuacct::slurm {

/// For sacct's output that a spreadsheet or a data frame has saved as CSV: the same lines as `sacct -P` prints them.
/// Nothing for any other text.
std::optional<std::string> sacct_from_csv(std::string_view text);

}  // namespace gpuacct::slurm
