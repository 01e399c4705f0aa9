#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "gpuacct/base/time.h"
#include "job.h"

namespace gpuacct::slurm {

/// When a list of jobs was made, as far as its jobs show, and what was going on then.
struct ListingTime {
  std::optional<Instant> newest;  ///< The list was made at this time or later.
  bool is_exact = false;          ///< The list was made exactly at `newest`.
  /// The nodes on which a job was starting or ending, so that a list of nodes may disagree with the list of jobs.
  std::set<Symbol> nodes_in_flux;
};

ListingTime time_of_listing(const std::map<std::string, JobRecord>& jobs, const TimeZone& zone);

}  // namespace gpuacct::slurm
