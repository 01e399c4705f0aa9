#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gpuacct::slurm {

/// A table of sacct, squeue, sinfo or sacctmgr with another delimiter, with quotes, or with bars around its rows,
/// written again with plain bars. Its rows keep their lines. Nothing for any other text.
std::optional<std::string> with_plain_bars(std::string_view text);

}  // namespace gpuacct::slurm
