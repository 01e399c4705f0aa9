#pragma once

#include "gpuacct/readers/reader.h"

namespace gpuacct::slurm {

/// The text and JSON of scontrol, sinfo, squeue, sacct and sreport.
Reader reader();

}  // namespace gpuacct::slurm
