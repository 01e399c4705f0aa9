#pragma once

#include "gpuacct/readers/reader.h"

namespace gpuacct::prometheus {

/// The history of Kubernetes pods: saved range queries, and NERC's collector files.
Reader reader();

}  // namespace gpuacct::prometheus
