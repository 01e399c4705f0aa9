#pragma once

#include <string>
#include <vector>

#include "demand.h"
#include "gpuacct/input/json.h"
#include "gpuacct/model/labels.h"

namespace gpuacct::kubernetes {

/// The nodes on which a pod may run: those that any of the selectors selects. Empty for all.
using Pin = std::vector<Selector>;

/// What a pod asks for, whether or not it exists.
struct PodTemplate {
  std::vector<Claim> claims;
  /// The names of its ResourceClaims, or for those that have not been made, `template/NAME`.
  std::vector<std::string> device_claims;
  Demand demand;
  Pin pin;

  [[nodiscard]] bool wants_gpus() const { return !claims.empty() || !device_claims.empty(); }
};

PodTemplate read_template(Value spec);

/// The GPUs that a pod with this spec holds: its containers' total by the scheduler's rule (containers.h), plus the
/// overhead.
std::vector<Claim> claims_of(Value spec);
/// `status` is missing for a template.
std::vector<std::string> device_claims_of(Value spec, Value status);

LabelSet labels_in(Value map);

}  // namespace gpuacct::kubernetes
