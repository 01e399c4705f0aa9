#include "machine_ends.h"

#include <algorithm>
#include <span>

#include "gpuacct/base/text.h"
#include "gpuacct/base/time.h"

namespace gpuacct::history {
namespace {

/// How long a cloud may take to free a machine's GPUs, even if it is set to free them at once.
constexpr Seconds time_to_let_go = hour;

/// When the listing was made. An undated one is assumed to be from the end of the time that it covers.
Instant made_at(const Observation& listing) {
  return listing.is_dated() ? listing.observed : listing.covers.empty() ? distant_past : listing.covers.extent().end;
}

/// The times in which, by the latest listing, the machine held nothing: between its runs, and after the last one.
std::vector<Interval> pauses_of(const Listings& listings) {
  const Report& latest = *listings.latest().report;
  IntervalSet held;
  for (const auto& [run, report] : listings.runs) {
    if (came_with(latest, *report)) held.add(run.usage.when);
  }
  return held.empty() ? std::vector<Interval>() : held.outside({.start = held.extent().start});
}

/// Finds a run that shows the machine stopped and still holding its GPUs when `pause` begins. Only a listing that has
/// the event at the start of the pause counts. A run with an end is preferred, and then the one that was seen last.
const Reported<Run>* run_into(Interval pause, const Listings& listings) {
  const auto rank = [](const Reported<Run>& run) {
    const Observation& last = run.report->last();
    return std::tuple(run.record.usage.when.end != distant_future, made_at(last), last.order());
  };
  const Reported<Run>* best = nullptr;
  for (const Reported<Run>& run : listings.runs) {
    if (!run.record.usage.stopped || !run.record.usage.when.contains(pause.start)) continue;
    const bool knows_event = std::ranges::any_of(listings.states, [&](const State& state) {
      return state.record.last_event >= pause.start && came_with(*run.report, *state.report);
    });
    if (knows_event && (best == nullptr || rank(*best) < rank(run))) best = &run;
  }
  return best;
}

/// When the machine was next listed after `after`; the distant future if it never was.
Instant next_listed(const Observation& after, const Listings& listings) {
  Instant next = distant_future;
  for (const State& state : listings.states) {
    const auto by = state.report->by;
    const auto later = std::ranges::upper_bound(by, after.order(), {}, &Observation::order);
    if (later != by.end()) next = std::min(next, (*later)->observed);
  }
  return next;
}

std::string listed(const std::set<std::string>& names) { return abridged({names.begin(), names.end()}); }

}  // namespace

MachineEnds::MachineEnds(const Observations& observations, const Rules& rules) : tolerance_(rules.gap_tolerance) {
  for (const Observation* by : observations.all) {
    if (by->kind != Observation::Kind::machines || !by->doubt.empty() || by->covers.empty()) continue;
    by->parts.all() ? listings_.push_back(by) : covered_otherwise_.add(by->covers);
  }
  std::ranges::sort(listings_, {}, &Observation::order);
}

std::vector<Usage> MachineEnds::time_kept(const Listings& listings) {
  std::vector<Usage> kept;
  for (const Interval pause : pauses_of(listings)) {
    const Reported<Run>* const run = run_into(pause, listings);
    if (run == nullptr) continue;
    Usage usage = run->record.usage;
    const bool lasts = usage.when.end == distant_future;
    usage.when = usage.when.clip(pause);
    if (lasts) {
      const Observation& last = run->report->last();
      const Instant next = next_listed(last, listings);
      // If this is the last listing collected and an earlier one has later events, its date is too late to be trusted.
      const Instant seen = next == distant_future ? pause.start : std::max(pause.start, made_at(last));
      if (last.observed < pause.start + time_to_let_go) continue;
      const Interval open = pause.clip({seen, next});
      if (open.length() >= tolerance_ && !usage.request->claims.empty()) released_[open].insert(usage.workload.str());
      usage.when = pause.clip({.end = seen});
    }
    if (!usage.when.empty()) kept.push_back(usage);
  }
  return kept;
}

void MachineEnds::look_for_omissions(const Listings& listings, Instant lasts_until) {
  const State& latest = listings.latest();
  Interval held = no_time;
  for (const auto& [run, report] : listings.runs) {
    if (!run.usage.request->claims.empty() && came_with(*latest.report, *report)) held.widen(run.usage.when);
  }
  if (held.empty()) return;
  bool is_open = held.end == distant_future;
  if (is_open) held.end = lasts_until;
  const std::string& name = latest.record.name.str();
  const auto order = [](const State& state) { return state.report->last().order(); };
  const auto last_listed = order(*std::ranges::max_element(listings.states, {}, order));
  const auto first_later = std::ranges::upper_bound(listings_, last_listed, {}, &Observation::order);
  for (const Observation* later : std::span(first_later, listings_.end())) {
    if (is_open && later->covers.contains(held.end)) {
      if (later->observed - held.end >= tolerance_) vanished_[{held.end, later->observed}].insert(name);
      is_open = false;
    }
    if (later->covers.overlap(held) < std::max(tolerance_, minute)) continue;
    Loss& loss = losses_[later];
    loss.until = std::max(loss.until, held.end);
    loss.names.insert(name);
  }
}

void MachineEnds::report_losses(Coverage& coverage) const {
  IntervalSet vouched = covered_otherwise_;
  for (const Observation* listing : listings_) {
    const auto loss = losses_.find(listing);
    vouched.add(
        listing->covers.without(IntervalSet({.end = loss == losses_.end() ? distant_past : loss->second.until})));
  }
  IntervalSet time;
  Names names;
  for (const auto& [listing, loss] : losses_) {
    const IntervalSet rest = listing->covers.without(vouched);
    if (!rest.empty()) names.insert(loss.names.begin(), loss.names.end());
    time.add(rest);
  }
  if (time.empty()) return;
  coverage.doubts.emplace_back(time, fmt::format("{}: the cloud no longer lists {}, so it may have dropped other "
                                                 "deleted machines too, and no earlier listing covers that time",
                                                 coverage.cluster.str(), listed(names)));
}

void MachineEnds::report(Past& past) const {
  for (const auto& [when, names] : released_) {
    for (const std::string& name : names) past.questions.push_back({OpenQuestion::Kind::release, name, when});
  }
  Coverage& coverage = past.coverage;
  const std::string& cluster = coverage.cluster.str();
  for (const auto& [when, names] : vanished_) {
    coverage.doubts.emplace_back(
        IntervalSet(when),
        fmt::format("{}: the listing made at {} does not show {}, even as deleted, so the hours stop at {}", cluster,
                    rfc3339(when.end), listed(names), rfc3339(when.start)));
  }
  report_losses(coverage);
}

}  // namespace gpuacct::history
