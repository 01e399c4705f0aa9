#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "gpuacct/base/error.h"

namespace gpuacct {

/// The fixed order in which kinds of history decide an instant that several cover.
namespace ranks {

/// From 0: the platform's own kinds, as in Cluster::coverage_by_kind.
constexpr std::int64_t best = 0;
/// Added to the rank of data that came with a doubt, so that collecting it again, whole, replaces it.
constexpr std::int64_t doubtful = 10;
constexpr std::int64_t snapshots = 20;
constexpr std::int64_t doubtful_snapshots = snapshots + doubtful;

}  // namespace ranks

/// Where the description of a node came from. A configuration holds until the next.
enum class NodeOrigin : std::uint8_t { metrics, snapshot, configuration };
constexpr std::array<std::string_view, 3> node_origins{"metrics", "snapshot", "configuration"};

inline std::string_view to_string(NodeOrigin origin) { return node_origins.at(static_cast<std::size_t>(origin)); }

inline NodeOrigin parse_node_origin(std::string_view name) {
  const auto* const found = std::ranges::find(node_origins, name);
  if (found == node_origins.end()) fail("the ledger holds a node of an unknown origin; restore it from a backup");
  return static_cast<NodeOrigin>(found - node_origins.begin());
}

}  // namespace gpuacct
