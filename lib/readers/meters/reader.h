#pragma once

#include "gpuacct/readers/reader.h"

namespace gpuacct::meters {

/// A saved /metrics page, and the output of nvidia-smi.
Reader reader();

}  // namespace gpuacct::meters
