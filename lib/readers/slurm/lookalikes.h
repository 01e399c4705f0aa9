#pragma once

#include <string_view>

namespace gpuacct::slurm {

/// Fails on Slurm output that cannot be read safely, and says what to give instead.
void refuse_lookalike(std::string_view text);

}  // namespace gpuacct::slurm
