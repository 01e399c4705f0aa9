#pragma once

#include "gpuacct/readers/fetch.h"

namespace gpuacct::openstack {

/// Runs the site's `openstack` client, which needs an administrator's right to read.
void fetch_cloud(Fetch& fetch);

std::vector<std::string> shell_preamble(const Source& source);

}  // namespace gpuacct::openstack
