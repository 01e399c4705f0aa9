#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "gpuacct/base/interval.h"
#include "gpuacct/base/symbol.h"
#include "gpuacct/input/json.h"

namespace gpuacct::prometheus {

/// Evenly spaced samples of one value. Samples are folded into runs as they are read, and never kept.
struct Run {
  std::int64_t first_millis = 0;
  std::int64_t stride_millis = 0;
  std::int64_t count = 1;
  Symbol value;

  /// A sample stands for one step from its time on, so a run that skips steps is many intervals.
  template <typename Visit>
  void each_interval(Seconds step, const Visit& visit) const {
    const Instant first{first_millis / 1000};
    if (stride_millis == step * 1000) return visit(Interval{first, first + count * step});
    for (std::int64_t index = 0; index < count; ++index) {
      const Instant at = first + index * stride_millis / 1000;
      visit(Interval{at, at + step});
    }
  }
};

/// Folds the series of one reply, and finds the step between its samples, which a reply does not state.
class Folder {
 public:
  /// The result lasts until the next call.
  const std::vector<Run>& fold(Value values);

  /// `stated` is checked against the samples. Samples that lie on no grid are an Error: they are raw scrapes,
  /// and taking their smallest distance for the step would bill a sliver of the time.
  [[nodiscard]] Seconds step(std::optional<Seconds> stated) const;

 private:
  std::vector<Value::Sample> samples_;
  std::vector<Run> runs_;
  std::optional<std::int64_t> origin_;
  std::int64_t grid_ = 0;      ///< Divides the distance between any two samples.
  std::int64_t strides_ = 0;   ///< Divides the distance between any two samples of one series.
  std::int64_t shortest_ = 0;  ///< Between two samples of one series.
  std::int64_t pairs_ = 0;
};

}  // namespace gpuacct::prometheus
