#pragma once

#include <string_view>

namespace gpuacct::slurm {

/// True for a state of a job as squeue or sacct prints it, long or short.
bool is_job_state(std::string_view word);

/// The state in a cell of squeue's, which `squeue -l` cuts to `COMPLETI`. It is an Error if that is none, or could be
/// two.
std::string_view job_state_in(std::string_view cell);

}  // namespace gpuacct::slurm
