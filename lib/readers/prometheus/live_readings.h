#pragma once

#include "gpuacct/readers/fetch.h"

namespace gpuacct::prometheus {

/// Has the server sum up dcgm-exporter's and cAdvisor's samples, five minutes at a time, so that none is missed.
void fetch_readings(Fetch& fetch);

}  // namespace gpuacct::prometheus
