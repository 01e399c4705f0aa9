#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "accounting.h"
#include "gpuacct/readers/source.h"
#include "job.h"
#include "listing_time.h"

/// A runaway job is one whose end the database missed. sacct shows it as running for ever, and only the controller's
/// list shows that it is not.
namespace gpuacct::slurm {

/// The JobIDRaw of the jobs that have started and have no end, in what a live sacct printed.
std::set<std::string> jobs_without_end(std::string_view output);

/// Those of `running` that the controller does not know. None if it cannot be asked.
std::vector<std::string> ask_for_runaways(const Source& source, std::set<std::string> running);

/// The jobs that run in `period` by a saved sacct output, and are not in a list of about the same time.
std::vector<std::string> find_runaways(const Accounting& accounting, const std::map<std::string, JobRecord>& listed,
                                       const ListingTime& time, Interval period);

void report_runaways(const std::vector<std::string>& jobs, const std::string& place, Notes& notes);

}  // namespace gpuacct::slurm
