#pragma once

#include <cstdint>
#include <string_view>

#include "gpuacct/base/format.h"
#include "gpuacct/base/symbol.h"
#include "gpuacct/base/text.h"

namespace gpuacct {

/// What `Peak::step` says of a step: `batch:4` is the batch step, which had 4 of its job's GPUs. This form is stored.
struct StepLabel {
  std::string_view name;
  std::int64_t gpus = 0;  ///< 0 also if the input does not say.

  static StepLabel of(Symbol step) { return {before(step.str(), ":"), to_integer(after(step.str(), ":")).value_or(0)}; }
  [[nodiscard]] Symbol symbol() const { return Symbol(fmt::format("{}:{}", name, gpus)); }
};

}  // namespace gpuacct
