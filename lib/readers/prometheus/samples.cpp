#include "samples.h"

#include <algorithm>
#include <numeric>

#include "gpuacct/base/error.h"
#include "gpuacct/base/time.h"

namespace gpuacct::prometheus {
namespace {

/// For a few characters, a loop beats the call to memcmp that == makes.
bool same_text(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, [](char a, char b) { return a == b; });
}

}  // namespace

const std::vector<Run>& Folder::fold(Value values) {
  values.read_samples(samples_);
  runs_.clear();
  if (samples_.empty()) return runs_;
  if (!std::ranges::is_sorted(samples_, {}, &Value::Sample::millis))
    std::ranges::stable_sort(samples_, {}, &Value::Sample::millis);
  if (!origin_) origin_ = samples_.front().millis;
  grid_ = std::gcd(grid_, samples_.front().millis - *origin_);
  pairs_ += std::ssize(samples_) - 1;

  std::int64_t known_stride = 0;
  for (auto sample = samples_.begin(); sample != samples_.end(); ++sample) {
    const std::int64_t stride = runs_.empty() ? 0 : sample->millis - sample[-1].millis;
    if (stride != known_stride && stride != 0) {
      known_stride = stride;
      strides_ = std::gcd(strides_, stride);
      shortest_ = shortest_ == 0 ? stride : std::min(shortest_, stride);
    }
    if (stride != 0 && same_text(sample->text, sample[-1].text) &&
        (runs_.back().count == 1 || runs_.back().stride_millis == stride)) {
      runs_.back().stride_millis = stride;
      ++runs_.back().count;
    } else {
      runs_.push_back({.first_millis = sample->millis, .value = Symbol(sample->text)});
    }
  }
  return runs_;
}

Seconds Folder::step(std::optional<Seconds> stated) const {
  if (!origin_) return stated.value_or(1);
  if (stated) {
    constexpr std::int64_t telling = 50;  // So many samples with none side by side are no accident.
    if (strides_ % (*stated * 1000) == 0 && (shortest_ <= *stated * 1000 || pairs_ < telling)) return *stated;
    fail("its samples are {} apart, which does not fit a step of {}; correct interval_minutes or --step",
         describe_duration(shortest_ / 1000), describe_duration(*stated));
  }
  if (shortest_ == 0) fail("no series has two samples, so the step cannot be told; give it with --step");
  if (std::gcd(grid_, strides_) != shortest_ || shortest_ % 1000 != 0) {
    fail("its samples are not evenly spaced; save the reply of /api/v1/query_range, or give its step with --step");
  }
  return shortest_ / 1000;
}

}  // namespace gpuacct::prometheus
