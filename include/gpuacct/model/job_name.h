#pragma once

#include <string_view>

namespace gpuacct {

/// The label that holds a job's name, where the job itself is known by a number.
constexpr std::string_view job_name_label = "gpuacct/name";

}  // namespace gpuacct
