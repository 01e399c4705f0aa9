#include <algorithm>
#include <set>

#include "gpuacct/base/text.h"
#include "gpuacct/base/time.h"
#include "gpuacct/model/doubt_codes.h"
#include "steps.h"

namespace gpuacct::history {
namespace {

using Kind = OpenQuestion::Kind;

/// The open questions that are reported together in one message.
struct Group {
  std::set<std::string> workloads;
  IntervalSet time;
  Instant start = distant_future;
};

std::string listed(const IntervalSet& time) {
  std::vector<std::string> parts;
  for (const Interval when : time.intervals()) parts.push_back(to_string(when));
  return abridged(parts);
}

Doubt doubt_of(const std::string& cluster, Kind kind, Instant end, const Group& group) {
  const std::string names = abridged({group.workloads.begin(), group.workloads.end()});
  switch (kind) {
    case Kind::end:
      // The doubt's time is only the second in which they were last seen, so accepted_gaps need list no more than that.
      return {"no-end-time", IntervalSet({end, end + 1}),
              fmt::format("{0}: later data gives no end for {1}, last seen running at {2}; collect the time from {3} "
                          "again, or list {2} in accepted_gaps",
                          cluster, names, rfc3339(end), rfc3339(group.start))};
    case Kind::size:
      return {"unknown-size-before-resize", group.time,
              fmt::format("{}: nothing gives the size before the resize of {}, so the size after it is used for {}; "
                          "collect a listing of that time with --now, or list it in accepted_gaps",
                          cluster, names, listed(group.time))};
    case Kind::contradiction:
      return {"outputs-contradict", group.time,
              fmt::format("{}: two outputs differ on the account, end or size of job {}, and nothing says which is "
                          "newer; leave out the older output, or collect the newer one again on its own",
                          cluster, names)};
    case Kind::release:
      return {
          std::string(stopped_time_doubt), group.time,
          fmt::format("{}: no event says when the GPUs were freed by {}, last seen stopped on a host at {} (collected "
                      "for {}; collect that again, or list it in accepted_gaps)",
                      cluster, names, rfc3339(group.start), to_string(group.time.extent()))};
    case Kind::repetition: break;
  }
  return {"run-or-zone", group.time,
          fmt::format("{}: job {} either ran twice or was read in two time zones, and counts once; run sacct for that "
                      "time with SLURM_TIME_FORMAT=%s, and use that instead of the output with local times",
                      cluster, names)};
}

}  // namespace

std::vector<Doubt> doubts_in(const Past& past, Interval period) {
  std::vector<Doubt> doubts;
  for (const auto& [time, why] : past.coverage.doubts) {
    const IntervalSet affected = IntervalSet(period).intersection(time);
    if (affected.empty()) continue;
    doubts.push_back({"collected-incomplete", affected,
                      fmt::format("{} (collected for {}; collect that again, or list it in accepted_gaps)", why,
                                  to_string(affected.extent()))});
  }
  std::map<std::pair<Kind, Instant>, Group> groups;
  for (const OpenQuestion& question : past.questions) {
    if (!question.when.overlaps(period)) continue;
    const Instant last_seen = question.kind == Kind::end       ? question.when.end
                              : question.kind == Kind::release ? question.when.start
                                                               : Instant();
    Group& group = groups[{question.kind, last_seen}];
    group.workloads.insert(question.workload);
    group.time.add(question.when.clip(period));
    group.start = std::min(group.start, question.when.start);
  }
  for (const auto& [key, group] : groups)
    doubts.push_back(doubt_of(past.coverage.cluster.str(), key.first, key.second, group));
  return doubts;
}

bool may_hide_portions(const Coverage& coverage, Interval period) {
  constexpr Seconds enough = 7 * day;
  return coverage.sampled.overlap(period) > 0 &&
         coverage.sampled.overlap({period.start - portion_reach, period.end + portion_reach}) < enough;
}

}  // namespace gpuacct::history
