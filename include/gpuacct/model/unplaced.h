#pragma once

#include <string_view>

/// The subjects of `unread` witnesses for requests that were left out because their pod's node or phase was missing.
/// Reading those requests again either counts them or gives the same witness again.
namespace gpuacct::unplaced {

constexpr std::string_view without_node = "series without a node";
constexpr std::string_view without_phases = "pods without phases";

}  // namespace gpuacct::unplaced
