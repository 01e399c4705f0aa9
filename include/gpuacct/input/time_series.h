#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "gpuacct/input/json.h"

namespace gpuacct {

/// Evenly spaced samples of one value. Samples are folded into runs as they are read, and never kept.
struct SampleRun {
  std::int64_t first_millis = 0;
  std::int64_t stride_millis = 0;  ///< 0 for a single sample.
  std::int64_t count = 1;
  std::string_view value;

  [[nodiscard]] std::int64_t millis(std::int64_t index) const { return first_millis + index * stride_millis; }
  friend bool operator==(const SampleRun&, const SampleRun&) = default;
};

/// `{"metric": {...}, "values": [[1759276800, "4"], ...]}`, or with one `value`, as the Prometheus API writes it.
struct TimeSeries {
  Value labels;
  bool is_range = false;            ///< It has `values`.
  std::span<const SampleRun> runs;  ///< In the order of their times.
};

/// Like with_json, for one series.
void with_time_series(std::string_view text, const std::function<void(const TimeSeries&)>& use);

}  // namespace gpuacct
