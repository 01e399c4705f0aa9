#include "runaways.h"

#include <algorithm>

#include "gpuacct/base/text.h"
#include "site.h"

namespace gpuacct::slurm {
namespace {

/// By default the controller still lists a job for this long after its end.
constexpr Seconds remembered = 5 * minute;

/// A running job that started before the returned time must be in the controller's list. Returns nothing if the list is
/// so much later than `captured` that the job may have ended in between.
std::optional<Instant> listed_if_started_before(const ListingTime& time, Instant captured) {
  if (!time.newest) return captured - hour;
  if (*time.newest > captured + (time.is_exact ? remembered : 0)) return std::nullopt;
  return *time.newest - (time.is_exact ? remembered : 0);
}

}  // namespace

std::set<std::string> jobs_without_end(std::string_view output) {
  std::set<std::string> jobs;
  const auto headings = split(take_line(output), '|');
  const auto place = [&](std::string_view name) {
    return static_cast<std::size_t>(std::ranges::find(headings, name) - headings.begin());
  };
  const std::size_t id = place("JobIDRaw");
  const std::size_t start = place("Start");
  const std::size_t end = place("End");
  while (!output.empty()) {
    const std::string_view line = take_line(output);
    if (!contains(line, "|Unknown")) continue;
    const auto cells = split(line, '|');
    if (cells.size() <= std::max({id, start, end})) continue;
    if (all_digits(cells[id]) && all_digits(cells[start]) && cells[end] == "Unknown") jobs.emplace(cells[id]);
  }
  return jobs;
}

// `sacctmgr show runawayjobs` would tell too, but it needs an operator, and begins to change the database before it
// asks whether it should.
std::vector<std::string> ask_for_runaways(const Source& source, std::set<std::string> running) {
  constexpr std::size_t most_asked = 1000;
  if (running.empty()) return {};
  const auto queue = try_command(source, {"squeue", "--local", "-a", "-h", "-t", "all", "-o", "%A"});
  if (!queue) return {};
  for (const std::string_view job : words(*queue)) running.erase(std::string(job));
  if (running.empty()) return {};
  // Those that ended since sacct was asked have an end by now.
  std::vector<std::string> jobs(running.begin(), running.end());
  std::ranges::sort(jobs, natural_less);
  jobs.resize(std::min(jobs.size(), most_asked));
  if (const auto again = try_command(
          source, {"sacct", "-a", "-X", "-D", "-P", "--local", "-j", join(jobs, ","), "-o", "JobIDRaw,Start,End"})) {
    std::erase_if(jobs, [still = jobs_without_end(*again)](const std::string& job) { return !still.contains(job); });
  }
  return jobs;
}

std::vector<std::string> find_runaways(const Accounting& accounting, const std::map<std::string, JobRecord>& listed,
                                       const ListingTime& time, Interval period) {
  // A list knows an array task by either of its ids, and sacct may have given only the other.
  std::map<std::string_view, std::string> raw_ids;
  for (const auto& [raw, id] : accounting.ids) raw_ids[id] = std::to_string(raw);
  const bool lists_tasks = std::ranges::any_of(listed, [](const auto& entry) { return !all_digits(entry.first); });
  const auto may_be_listed = [&](const SacctOutput& output, const std::string& id) {
    if (listed.contains(id) || (output.has_only_raw_ids && lists_tasks)) return true;
    if (all_digits(id)) return false;
    return raw_ids.contains(id) ? listed.contains(raw_ids.at(id)) : !listed.empty() && !lists_tasks;
  };
  std::map<CompactText, Instant> starts;
  for (const SacctOutput& output : accounting.outputs) {
    if (!output.first_day) continue;
    for (const Run& run : output.running) {
      const Interval when = run.usage.when;
      if (listed_if_started_before(time, when.end) > when.start && when.overlaps(period) &&
          !may_be_listed(output, run.usage.workload.str()))
        starts[run.usage.workload] = when.start;
    }
  }
  if (starts.empty()) return {};
  for (const SacctOutput& output : accounting.outputs) {
    for (const Usage& ended : output.runs.usage) {
      if (const auto open = starts.find(ended.workload); open != starts.end() && ended.when.end >= open->second)
        starts.erase(open);
    }
  }
  std::vector<std::string> jobs;
  jobs.reserve(starts.size());
  for (const auto& [job, start] : starts) jobs.push_back(job.str());
  std::ranges::sort(jobs, natural_less);
  return jobs;
}

void report_runaways(const std::vector<std::string>& jobs, const std::string& place, Notes& notes) {
  if (jobs.empty()) return;
  notes.incomplete({"runaway-jobs", place},
                   "{}: sacct has job {} as running and the controller does not list it, so it is counted past its "
                   "real end; end it with 'sacctmgr show runawayjobs', and run sacct again",
                   place, abridged(jobs));
}

}  // namespace gpuacct::slurm
