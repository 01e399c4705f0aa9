#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "gpuacct/base/interval.h"
#include "gpuacct/input/time_series.h"

namespace gpuacct::prometheus {

/// Finds the step between the samples of one reply, which a reply does not state.
class StepFinder {
 public:
  /// The samples of one series.
  void add(std::span<const SampleRun> runs);

  /// `stated` is checked against the samples. Samples that lie on no grid are an Error: they are raw scrapes,
  /// and taking their smallest distance for the step would bill a sliver of the time.
  [[nodiscard]] Seconds step(std::optional<Seconds> stated) const;
  /// The step that a live source was asked for. Samples may be further apart than that, as those of one short pod are.
  [[nodiscard]] Seconds asked_step(Seconds asked) const;

 private:
  [[noreturn]] void refuse(Seconds stated) const;
  void add_stride(std::int64_t millis);

  std::optional<std::int64_t> origin_;
  std::int64_t grid_ = 0;      ///< Divides the distance between any two samples.
  std::int64_t strides_ = 0;   ///< Divides the distance between any two samples of one series.
  std::int64_t shortest_ = 0;  ///< Between two samples of one series.
  std::int64_t pairs_ = 0;
};

}  // namespace gpuacct::prometheus
