#pragma once

#include <span>

#include "accounting.h"

namespace gpuacct::slurm {

/// A saved sacct output does not say which time it covers. These are the stretches of `period` in which the saved
/// `outputs` together are silent for far longer than their own jobs make likely, so that jobs seem to be missing.
IntervalSet unlikely_silence(std::span<const SacctOutput> outputs, Interval period);

/// The time for which sreport's `totals` have no more GPU time than the jobs in `outputs`.
IntervalSet time_vouched_for(std::span<const Witness> totals, std::span<const SacctOutput> outputs);

}  // namespace gpuacct::slurm
