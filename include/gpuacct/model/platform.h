#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gpuacct {

/// Where a cluster's data comes from. Outside the readers it is only a name to print, filter and price by.
enum class Platform : std::uint8_t { kubernetes, slurm, gcloud, openstack, host };

/// `kubernetes`.
std::string to_string(Platform platform);
/// The name that a payer knows it by: `OpenShift`.
std::string title(Platform platform);
/// Takes either name, in any letter case.
Platform parse_platform(std::string_view name);

}  // namespace gpuacct
