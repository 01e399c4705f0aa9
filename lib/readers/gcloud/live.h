#pragma once

#include "gpuacct/readers/fetch.h"

namespace gpuacct::gcloud {

/// Runs gcloud for each of the source's projects, or for the one that gcloud is set to.
void fetch_projects(Fetch& fetch);

}  // namespace gpuacct::gcloud
