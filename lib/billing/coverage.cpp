#include "gpuacct/billing/coverage.h"

#include <algorithm>

#include "gpuacct/base/text.h"

namespace gpuacct {
namespace {

/// How much the gaps that are each shorter than the tolerance may add up to.
Seconds allowance_for(Interval period, Seconds tolerance) { return std::max(2 * tolerance, period.length() / 50); }

std::string describe(const std::vector<Interval>& gaps) {
  Seconds total = 0;
  std::vector<std::string> names;
  for (const Interval gap : gaps) {
    total += gap.length();
    names.push_back(to_string(gap));
  }
  return fmt::format("{} ({})", abridged(names), describe_duration(total));
}

/// Takes out of `gaps` what `excuse` covers, and returns that.
std::vector<Interval> excuse(std::vector<Interval>& gaps, const IntervalSet& excused) {
  std::vector<Interval> inside;
  std::vector<Interval> outside;
  for (const Interval gap : gaps) {
    std::ranges::copy(excused.inside(gap), std::back_inserter(inside));
    std::ranges::copy(excused.outside(gap), std::back_inserter(outside));
  }
  gaps = std::move(outside);
  return inside;
}

}  // namespace

Gaps find_gaps(const Cluster& cluster, Interval period, const Terms& terms) {
  Gaps found;
  std::vector<Interval> gaps = cluster.history.coverage.outside(period);
  const auto accept = [&](const IntervalSet& excused, std::string_view why) {
    if (auto accepted = excuse(gaps, excused); !accepted.empty())
      found.excused.push_back({std::move(accepted), std::string(why)});
  };
  if (const auto life = terms.lifetimes.find(cluster.name); life != terms.lifetimes.end()) {
    IntervalSet out_of_service({.end = life->second.start});
    out_of_service.add({.start = life->second.end});
    accept(out_of_service, "it is outside the source's from and until");
  }
  accept(Downtime(terms.outages, cluster.name).of_cluster(), "it is in an outage");
  for (const Outage& gap : terms.accepted_gaps) {
    if (gap.cluster.empty() || gap.cluster == cluster.name) accept(IntervalSet(gap.when), gap.reason);
  }
  IntervalSet brief;
  for (const Interval gap : gaps) {
    // A period with no data at all is never excused, however short it is.
    if (gap.length() < terms.gap_tolerance && gap != period) brief.add(gap);
  }
  const Seconds allowance = allowance_for(period, terms.gap_tolerance);
  if (brief.overlap(period) <= allowance) {
    accept(brief, fmt::format("shorter than the gap_tolerance of {}", describe_duration(terms.gap_tolerance)));
  } else {
    found.allowance_exceeded = allowance;
  }
  found.open = std::move(gaps);
  return found;
}

std::string describe(const Gaps::Excused& excused) {
  return fmt::format("no data for {}; accepted: {}", describe(excused.gaps), excused.why);
}

std::string describe_open_gaps(const Gaps& gaps) {
  return fmt::format("no data for {}; add the files for that time, or list it in accepted_gaps", describe(gaps.open));
}

void report_gaps(const Cluster& cluster, Interval period, const Terms& terms, Notes& notes) {
  const Gaps gaps = find_gaps(cluster, period, terms);
  const std::string& name = cluster.name.str();
  for (const Gaps::Excused& excused : gaps.excused)
    notes.note({"accepted-gap", name}, "{}: {}", name, describe(excused));
  if (gaps.allowance_exceeded) {
    notes.note({"gap-tolerance-exceeded", name},
               "{}: the gaps under the gap_tolerance add up to more than {}, so they are not accepted", name,
               describe_duration(*gaps.allowance_exceeded));
  }
  if (!gaps.open.empty()) notes.incomplete({"history-gap", name}, "{}: {}", name, describe_open_gaps(gaps));
}

}  // namespace gpuacct
