#pragma once

#include <string_view>

namespace gpuacct {

/// The code of a Doubt that is only about how long a stopped machine kept its GPUs.
constexpr std::string_view stopped_time_doubt = "no-release-time";

}  // namespace gpuacct
