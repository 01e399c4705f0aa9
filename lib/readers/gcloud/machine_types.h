#pragma once

#include "gpuacct/model/usage.h"

namespace gpuacct::gcloud {

/// The CPUs and memory that a machine type's name implies. What it does not tell stays 0.
VmSize size_of_type(Symbol type);

}  // namespace gpuacct::gcloud
