#include "step.h"

#include <algorithm>
#include <numeric>

#include "gpuacct/base/error.h"
#include "gpuacct/base/time.h"

namespace gpuacct::prometheus {

void StepFinder::add(std::span<const SampleRun> runs) {
  if (runs.empty()) return;
  if (!origin_) origin_ = runs.front().first_millis;
  grid_ = std::gcd(grid_, runs.front().first_millis - *origin_);
  std::int64_t last = runs.front().first_millis;
  for (const SampleRun& run : runs) {
    add_stride(run.first_millis - last);
    add_stride(run.stride_millis);
    last = run.millis(run.count - 1);
    pairs_ += run.count;
  }
  --pairs_;
}

void StepFinder::add_stride(std::int64_t millis) {
  if (millis == 0 || millis == shortest_) return;
  strides_ = std::gcd(strides_, millis);
  shortest_ = shortest_ == 0 ? millis : std::min(shortest_, millis);
}

void StepFinder::refuse(Seconds stated) const {
  fail(
      "its samples are {} apart, which does not fit a step of {}; correct --step, or a collector file's "
      "interval_minutes",
      describe_duration(shortest_ / 1000), describe_duration(stated));
}

Seconds StepFinder::asked_step(Seconds asked) const {
  constexpr std::int64_t telling = 50;  // So many samples with none side by side are no accident.
  if (strides_ % (asked * 1000) != 0 || (shortest_ > asked * 1000 && pairs_ >= telling)) refuse(asked);
  return asked;
}

Seconds StepFinder::step(std::optional<Seconds> stated) const {
  if (!origin_) return stated.value_or(1);
  if (stated) {
    // Neighbours are further apart than that, and no sample at all lies between their times.
    if (shortest_ > *stated * 1000 && std::gcd(grid_, strides_) > *stated * 1000) refuse(*stated);
    return asked_step(*stated);
  }
  if (shortest_ == 0) fail("no series has two samples, so the step cannot be told; give it with --step");
  if (std::gcd(grid_, strides_) != shortest_ || shortest_ % 1000 != 0) {
    fail("its samples are not evenly spaced; save the reply of /api/v1/query_range, or give its step with --step");
  }
  return shortest_ / 1000;
}

}  // namespace gpuacct::prometheus
