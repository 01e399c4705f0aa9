#include "listing_time.h"

#include <algorithm>
#include <vector>

#include "clock.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/hostlist.h"

namespace gpuacct::slurm {
namespace {

/// Commands that are typed one after another are at most this far apart.
constexpr Seconds between_listings = 2 * minute;

/// When the job last started or ended, and when it was listed if it says.
struct Times {
  std::optional<Instant> changed;
  std::optional<Instant> listed;
};

Times times_of(const JobRecord& job, Clock& clock) {
  try {
    const auto changed = clock.read(job.ended ? job.until : job.since);
    if (!changed) return {};
    const auto ran = job.running ? parse_elapsed(job.ran) : std::nullopt;
    return {changed->later, ran ? std::optional(changed->later + *ran) : job.listed};
  } catch (const Error&) {
    return {};  // Counting does not need the times.
  }
}

}  // namespace

ListingTime time_of_listing(const std::map<std::string, JobRecord>& jobs, const TimeZone& zone) {
  Clock clock(zone);
  ListingTime time;
  std::vector<std::pair<const JobRecord*, std::optional<Instant>>> changes;
  for (const auto& [id, job] : jobs) {
    const auto [changed, listed] = times_of(job, clock);
    time.newest = std::max({time.newest, changed, listed});
    time.is_exact = time.is_exact || listed;
    if (job.may_have_gpus) changes.emplace_back(&job, changed);
  }
  for (const auto& [job, changed] : changes) {
    const Holding::State state = job->holding.state;
    const bool is_changing =
        job->running && (state == Holding::State::starting || state == Holding::State::terminating);
    // A job that has ended stays in the list for some minutes only, so without a time it counts as just ended.
    const bool is_recent =
        time.is_exact && changed && time.newest ? *time.newest - *changed <= between_listings : job->ended;
    if (!is_changing && !is_recent) continue;
    for (const std::string& host : expand_hostlist(job->nodes)) time.nodes_in_flux.emplace(host);
  }
  return time;
}

}  // namespace gpuacct::slurm
