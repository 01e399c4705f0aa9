#pragma once

#include <string_view>
#include <vector>

#include "gpuacct/model/witness.h"

/// GRES and TRES that are not counted, though their names look like those of GPUs or of other accelerators.
namespace gpuacct::slurm {

/// Witnesses with a kind, a subject and `source`, from a list like `gpu:2,tpu:v4:8`.
std::vector<Witness> strangers_in_gres(std::string_view list, std::string_view source);

/// The same from a list like `cpu=4,gres/a100=2`.
std::vector<Witness> strangers_in_tres(std::string_view list, std::string_view source);

}  // namespace gpuacct::slurm
