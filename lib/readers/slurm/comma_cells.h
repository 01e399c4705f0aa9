#pragma once

#include <optional>
#include <string>
#include <vector>

namespace gpuacct::slurm {

/// A row that was split at every comma, with its lists of nodes, GRES and TRES put together again. Nothing unless the
/// pieces fit the columns in exactly one way.
std::optional<std::vector<std::string>> rejoin_lists(const std::vector<std::string>& header,
                                                     const std::vector<std::string>& pieces);

}  // namespace gpuacct::slurm
