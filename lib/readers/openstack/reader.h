#pragma once

#include "gpuacct/readers/reader.h"

namespace gpuacct::openstack {

/// What the `openstack` client prints with `-f json` or `-f yaml`, and Nova's own replies.
Reader reader();

}  // namespace gpuacct::openstack
