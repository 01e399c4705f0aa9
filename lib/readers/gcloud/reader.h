#pragma once

#include "gpuacct/readers/reader.h"

namespace gpuacct::gcloud {

/// Quotas, from `gcloud compute` and from Cloud Quotas; instances and reservations.
Reader reader();

}  // namespace gpuacct::gcloud
