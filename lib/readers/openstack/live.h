#pragma once

#include "gpuacct/readers/fetch.h"

namespace gpuacct::openstack {

/// Runs the site's `openstack` client, which needs an administrator's right to read.
void fetch_cloud(Fetch& fetch);

}  // namespace gpuacct::openstack
