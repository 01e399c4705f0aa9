#pragma once

#include <cstdint>

/// The fixed order in which kinds of history decide an instant that several cover. These numbers are stored.
namespace gpuacct::ranks {

/// From 0: the platform's own kinds, as in Cluster::coverage_by_kind.
constexpr std::int64_t best = 0;
/// Added to the rank of data that came with a doubt, so that collecting it again, whole, replaces it.
constexpr std::int64_t doubtful = 10;
constexpr std::int64_t snapshots = 20;
constexpr std::int64_t doubtful_snapshots = snapshots + doubtful;

}  // namespace gpuacct::ranks
