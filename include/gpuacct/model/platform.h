#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gpuacct {

/// Where a cluster's data comes from. Outside the readers, code uses only its name and its Traits.
enum class Platform : std::uint8_t { kubernetes, slurm, gcloud, openstack, host };

/// How a platform's records differ from those of other platforms.
struct Traits {
  /// Its history is the scheduler's own record of each job, exact to the second and with a partition and nodes.
  bool has_accounting = false;
  /// The site pays for GPUs only while it holds them.
  bool is_rented = false;
  /// Its workloads are virtual machines, whose CPUs and memory are in `Request::vm`.
  bool bills_gpus_alone = false;
  /// It has readings, and nobody is billed for it.
  bool is_only_measured = false;
};

const Traits& traits_of(Platform platform);
/// `kubernetes`.
std::string to_string(Platform platform);
/// The name that a payer knows it by: `OpenShift`.
std::string title(Platform platform);
/// Takes either name, in any letter case.
Platform parse_platform(std::string_view name);

}  // namespace gpuacct
