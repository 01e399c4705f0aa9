#pragma once

#include <span>

#include "metrics.h"

/// Which time metrics speak for. Silence is no evidence that nothing ran.
namespace gpuacct::prometheus {

/// The time that one kind of history claims, in which some series shows that the monitoring was alive.
IntervalSet covered_time(const Metrics& metrics, Origin origin);

/// The silences of a collector file that are taken for time between pods. The file has no series of nodes to show life,
/// and one with only a few pods cannot be expected to have a pod at every step.
IntervalSet lulls(std::span<const RequestSpan> requests, Interval days, const IntervalSet& sampled);

}  // namespace gpuacct::prometheus
