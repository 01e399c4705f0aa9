#pragma once

#include <map>
#include <string>
#include <vector>

#include "gpuacct/input/json.h"
#include "gpuacct/model/quota.h"

/// How much of a quota a pod uses, and which quotas apply to it.
namespace gpuacct::kubernetes {

struct Demand {
  /// By the key that limits it: `requests.cpu`, `limits.memory`, `requests.nvidia.com/gpu`, `pods`.
  std::map<std::string, Fraction, std::less<>> amounts;
  std::string priority_class;
  bool has_deadline = false;

  /// A bare `cpu` stands for `requests.cpu`, as it does in a quota.
  [[nodiscard]] Fraction of(std::string_view key) const;
};
/// From a pod's spec, or a template's.
Demand demand_of(Value spec);

/// One of a quota's `scopes`, or one expression of its `scopeSelector`.
struct QuotaScope {
  std::string name;
  std::string comparison = "Exists";
  std::vector<std::string> values;

  [[nodiscard]] bool takes_in(const Demand& demand) const;
};
std::vector<QuotaScope> scopes_of(Value spec);

}  // namespace gpuacct::kubernetes
