#pragma once

#include "gpuacct/readers/fetch.h"

namespace gpuacct::kubernetes {

/// Asks for each kind on its own, through oc or kubectl, or through the API if the source names one or if we run in
/// a pod that has neither program.
void fetch_objects(Fetch& fetch);

std::vector<std::string> shell_preamble(const Source& source);

}  // namespace gpuacct::kubernetes
