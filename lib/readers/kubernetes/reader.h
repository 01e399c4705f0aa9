#pragma once

#include "gpuacct/readers/reader.h"

namespace gpuacct::kubernetes {

/// Objects and lists from kubectl, oc or the API.
Reader reader();

}  // namespace gpuacct::kubernetes
