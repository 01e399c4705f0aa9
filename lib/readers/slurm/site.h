#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpuacct/readers/source.h"

namespace gpuacct::slurm {

/// The environment for Slurm's commands. Times go in as UTC and come out as epoch seconds, whatever the host's zone. In
/// a federation scontrol shows only this cluster, and it prints an array's list of tasks whole.
const std::vector<std::string>& usual_environment();

/// `2025-10-01T00:00:00`, in UTC.
std::string time_argument(Instant at);

/// The output of an optional command, which may be missing or forbidden; nothing if it failed.
std::optional<std::string> try_command(const Source& source, std::vector<std::string> command,
                                       const std::vector<std::string>& environment = usual_environment());

/// What a site's settings silently hide from gpuacct. The defaults apply if the settings cannot be read.
struct Site {
  bool hides_jobs = false;   ///< From sacct.
  bool hides_queue = false;  ///< From squeue and scontrol.
  bool hides_usage = false;  ///< From sreport.
  Instant now = distant_future;
  Instant jobs_kept_from = distant_past;
  Instant usage_kept_from = distant_past;
  Seconds utc_offset = 0;
};

/// Asks sacctmgr, and changes nothing.
Site ask_site(const Source& source);

/// The time in which some reservation has GPUs. sreport adds what a reservation leaves idle to its users' time.
IntervalSet ask_reserved_time(const Source& source, Interval period);

/// A command for the local cluster, pointed at the source's `cluster` if it names one.
std::vector<std::string> for_cluster(const Source& source, std::vector<std::string> command);

}  // namespace gpuacct::slurm
