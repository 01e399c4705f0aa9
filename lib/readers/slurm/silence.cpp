#include "silence.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <unordered_set>
#include <utility>

#include "gpuacct/base/text.h"

namespace gpuacct::slurm {
namespace {

/// Of a longer time, only the end is looked at.
constexpr Seconds longest_span = 20 * 366 * day;

/// What happened in each hour of a span of time.
class Hours {
 public:
  explicit Hours(Interval span)
      : start_{span.start.epoch / hour * hour},
        last_((span.end - 1 - start_) / hour),
        signs_(static_cast<std::size_t>(last_) + 1),
        more_running_(signs_.size() + 1) {}

  void add(const Usage& usage, std::int32_t waited) {
    const std::size_t first = place(usage.when.start);
    const std::size_t last = std::max(first, place(usage.when.end - 1));
    ++more_running_[first];
    --more_running_[last + 1];
    signs_[first].has_event = signs_[last].has_event = true;
    // A requeue or a resize gives the job's next row a submit time of its own, though nobody submitted anything.
    const std::string_view id = usage.workload.view();
    if (std::exchange(previous_id_, id) == id) return;
    // The tasks of an array are submitted once, however long it takes to run them.
    if (waited != RunFacts::no_wait) {
      signs_[place(usage.when.start - waited)].has_submission = true;
    } else if (!signs_[first].has_submission) {
      signs_[first].has_submission = !contains(id, "_") || arrays_.emplace(before(id, "_")).second;
    }
  }

  /// In how many stretches of this length a job was submitted.
  [[nodiscard]] std::int64_t submissions(Seconds length) const {
    std::set<Seconds> stretches;
    for (std::size_t index = 0; index < signs_.size(); ++index) {
      if (signs_[index].has_submission) stretches.insert(time(index).epoch / length);
    }
    return std::ssize(stretches);
  }

  /// The stretches in which no job is submitted, starts or ends, and perhaps none runs either. The longest is first.
  [[nodiscard]] std::vector<Interval> pauses(bool running_counts) const {
    IntervalSet quiet;
    std::int64_t running = 0;
    for (std::size_t index = 0; index < signs_.size(); ++index) {
      running += more_running_[index];
      if (!signs_[index].has_event && !signs_[index].has_submission && !(running_counts && running > 0))
        quiet.add({time(index), time(index + 1)});
    }
    std::vector<Interval> all = quiet.intervals();
    std::ranges::stable_sort(all, std::greater(), &Interval::length);
    return all;
  }

 private:
  struct Signs {
    bool has_submission = false;
    bool has_event = false;
  };

  [[nodiscard]] std::size_t place(Instant at) const {
    return static_cast<std::size_t>(std::clamp<Seconds>((at - start_) / hour, 0, last_));
  }
  [[nodiscard]] Instant time(std::size_t index) const { return start_ + static_cast<Seconds>(index) * hour; }

  Instant start_;
  Seconds last_;
  std::vector<Signs> signs_;
  std::vector<std::int64_t> more_running_;  ///< Than in the hour before.
  std::unordered_set<std::string> arrays_;
  std::string_view previous_id_;
};

/// The pauses that are at least `least` long and stand out. `arrivals` is the number of hours with a submission.
void add_outliers(const std::vector<Interval>& pauses, Seconds least, std::int64_t arrivals, Interval span,
                  IntervalSet& silence) {
  constexpr double rare = 5e-4;
  constexpr std::size_t most_holes = 3;
  // A pause that recurs, such as the weekend, is the site's habit.
  const Seconds usual = pauses.size() > most_holes ? pauses[most_holes].length() : hour;
  for (const Interval pause : pauses) {
    if (pause.length() < std::max(least, 4 * usual)) break;
    // That of so long a pause anywhere, had the jobs come at random.
    const double share = std::min(1.0, static_cast<double>(pause.length()) / static_cast<double>(span.length()));
    const double chance = static_cast<double>(arrivals + 1) * std::pow(1 - share, static_cast<double>(arrivals));
    if (chance < rare || (arrivals >= 24 && pause.length() >= 8 * usual)) silence.add(pause);
  }
}

/// However few its jobs are, an output says nothing of a time long after its newest date.
Interval long_after(const std::vector<Interval>& pauses, Instant newest, Interval period) {
  const auto inner = std::ranges::find_if(pauses, [&](Interval pause) { return pause.end <= newest; });
  const Seconds reach = std::max(31 * day, inner == pauses.end() ? 0 : 4 * inner->length());
  return period.end - newest > reach ? Interval{newest, period.end} : no_time;
}

}  // namespace

IntervalSet unlikely_silence(std::span<const SacctOutput> outputs, Interval period) {
  Interval span = period;
  Instant newest = distant_past;
  for (const SacctOutput& output : outputs) {
    if (!output.first_day || output.runs.empty()) continue;
    span.widen(output.evident);
    newest = std::max(newest, output.newest);
  }
  if (period.empty() || newest == distant_past) return {};
  span.start = std::max(span.start, span.end - longest_span);
  Hours hours(span);
  for (const SacctOutput& output : outputs) {
    for (std::size_t index = 0; output.first_day && index < output.runs.size(); ++index)
      hours.add(output.runs.usage[index], output.runs.facts(index).waited);
  }
  const std::vector<Interval> pauses = hours.pauses(true);
  IntervalSet silence(long_after(pauses, newest, period));
  const std::int64_t arrivals = hours.submissions(hour);
  const std::int64_t days = hours.submissions(day);
  if (arrivals < 24 && days < 7) return silence;

  // Only where jobs come day and night is one silent day more than a long weekend.
  Seconds active = span.length();
  for (const Interval pause : pauses) active -= pause.length() >= 23 * hour ? pause.length() : 0;
  const bool never_rests = arrivals * hour * 4 >= active * 3 && active >= 5 * day;
  add_outliers(pauses, never_rests ? 23 * hour : 5 * day, arrivals, span, silence);
  // Jobs on both sides of a pause show that its time was asked for, so it takes more of them to doubt it.
  for (const Interval pause : arrivals < 24 && days < 11 ? pauses : std::vector<Interval>()) {
    if (span.start < pause.start && pause.end < span.end) silence = silence.without(IntervalSet(pause));
  }
  // A long job is printed whole, so it goes on where an output that was asked for too few days stops.
  if (arrivals >= 100) add_outliers(hours.pauses(false), 7 * day, arrivals, span, silence);
  return silence;
}

IntervalSet time_vouched_for(std::span<const Witness> totals, std::span<const SacctOutput> outputs) {
  std::set<Interval> whole;
  std::map<std::pair<Interval, Symbol>, Fraction> missing;  // By account, the least that sreport may mean.
  for (const Witness& total : totals) {
    if (total.subject.str() != "gpu" || !total.amount) continue;
    if (total.project.empty()) {
      whole.insert(total.when);
    } else {
      Fraction& least = missing.try_emplace({total.when, total.project}, *total.amount).first->second;
      least = std::min(least, *total.amount);
    }
  }
  if (whole.empty()) return {};
  std::set<std::pair<Instant, CompactText>> seen;
  for (const SacctOutput& output : outputs) {
    for (const Usage& usage : output.runs.usage) {
      if (outputs.size() > 1 && !seen.emplace(usage.when.start, usage.workload).second) continue;
      for (const Interval window : whole) {
        for (const Claim& claim : usage.request->claims) {
          if (!claim.unit.overlay) missing[{window, usage.project}] -= claim.units * usage.when.clip(window).length();
        }
      }
    }
  }
  for (const auto& [key, seconds] : missing) {
    if (seconds > minute) whole.erase(key.first);
  }
  IntervalSet time;
  for (const Interval window : whole) time.add(window);
  return time;
}

}  // namespace gpuacct::slurm
