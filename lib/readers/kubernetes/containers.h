#pragma once

#include <algorithm>
#include <utility>

#include "gpuacct/input/json.h"

namespace gpuacct::kubernetes {

/// The scheduler's rule for a pod's total request. It is the larger of two sums: the regular containers and the
/// sidecars, or the largest init container and the sidecars that start before it. `amounts_of(container, lasts)`
/// returns a map of amounts; `lasts` is false for an init container that is not a sidecar.
template <typename AmountsOf>
auto effective_request(Value spec, const AmountsOf& amounts_of) {
  using Amounts = decltype(amounts_of(spec, true));
  const auto sum = [](Amounts total, const Amounts& more) {
    for (const auto& [key, amount] : more) total[key] += amount;
    return total;
  };
  Amounts running;
  Amounts most;
  const auto raise_to = [&](const Amounts& amounts) {
    for (const auto& [key, amount] : amounts) most[key] = std::max(most[key], amount);
  };
  for (const Value container : spec["initContainers"].items()) {
    if (container["restartPolicy"].text() == "Always") {
      running = sum(std::move(running), amounts_of(container, true));
    } else {
      raise_to(sum(amounts_of(container, false), running));
    }
  }
  for (const Value container : spec["containers"].items())
    running = sum(std::move(running), amounts_of(container, true));
  if (most.empty()) return running;
  raise_to(running);
  return most;
}

}  // namespace gpuacct::kubernetes
