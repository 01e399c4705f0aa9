#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gpuacct::slurm {

/// Rewrites a table of sacct, squeue, sinfo or sacctmgr with plain `|` separators, if it has another delimiter, quotes,
/// or bars around its rows. Rows keep their line numbers. Returns nothing for any other text.
std::optional<std::string> with_plain_bars(std::string_view text);

}  // namespace gpuacct::slurm
