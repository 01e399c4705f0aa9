#pragma once

#include <string_view>

namespace gpuacct {

/// The label that has the name which a person gave to a job, where the job itself goes by a number.
constexpr std::string_view job_name_label = "gpuacct/name";

}  // namespace gpuacct
