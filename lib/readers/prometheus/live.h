#pragma once

#include "gpuacct/readers/fetch.h"

namespace gpuacct::prometheus {

/// The key of a document that stands for the pods' labels, from `start` until `end`, where they could not be had.
constexpr std::string_view missing_labels = "gpuacct:missing_pod_labels";

/// Asks a day at a time. All the queries of a day make one input, so a day is had whole or not at all.
void fetch_history(Fetch& fetch);

}  // namespace gpuacct::prometheus
