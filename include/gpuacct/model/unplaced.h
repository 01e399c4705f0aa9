#pragma once

#include <string_view>

/// The subjects of the `unread` witnesses for requests that were left out since something about their holders was
/// missing. Whoever reads those requests again either counts them or gives the witness again.
namespace gpuacct::unplaced {

constexpr std::string_view without_node = "series without a node";
constexpr std::string_view without_phases = "pods without phases";

}  // namespace gpuacct::unplaced
