#pragma once

#include "gpuacct/readers/fetch.h"

namespace gpuacct::prometheus {

/// Asks a day at a time. All the queries of a day make one input, so a day is had whole or not at all.
void fetch_history(Fetch& fetch);

}  // namespace gpuacct::prometheus
