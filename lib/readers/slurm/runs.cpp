#include "runs.h"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <utility>

#include "gpuacct/base/text.h"

namespace gpuacct::slurm {
namespace {

/// Enough for the rows of one part of a long output, so that every part can use the memory of the last.
constexpr std::size_t usual_part = 1U << 16U;

/// From the start of the day of its start to the end of the day of its end.
Interval days_of(Interval when, const ReadOptions& options) {
  const TimeZone zone = options.zone();
  return {zone.day_of(when.start).start, zone.day_of(when.end).end};
}

/// A row of no length is not the end of a run that the same output has as running.
void drop_empty_starts(SacctOutput& output) {
  std::set<std::pair<Instant, CompactText>> going_on;
  for (const Run& run : output.running) going_on.emplace(run.usage.when.start, run.usage.workload);
  RunList& runs = output.runs;
  for (std::size_t index = going_on.empty() ? 0 : runs.size(); index-- > 0;) {
    const Usage& row = runs.usage[index];
    if (row.when.empty() && going_on.contains({row.when.start, row.workload})) runs.erase(index);
  }
}

}  // namespace

void Runs::add(JobRow& run) {
  const bool is_first = !parts_.empty() && parts_.begin()->first == run.cluster;
  Part& part = is_first ? parts_.begin()->second : parts_[run.cluster];
  if (parts_.size() == 1 && part.ended.empty()) part.ended.reserve(usual_part);
  part.accounting.has_jobs = true;
  part.accounting.has_gpus = part.accounting.has_gpus || !run.usage.request->claims.empty();
  run.usage.workload = run.id.empty() ? run.raw_id : run.id;
  if (!run.id.empty() && !run.raw_id.empty() && run.id != run.raw_id) {
    part.accounting.ids.emplace_back(to_integer(run.raw_id).value_or(0), run.id);
  }
  has_only_raw_ids_ = has_only_raw_ids_ || run.id.empty();
  is_cut_to_window_ = is_cut_to_window_ || (run.running && run.end);
  first_start_.take({run.start, 1}, run.start < first_start_.at);
  if (run.end) last_end_.take({*run.end, 1}, *run.end > last_end_.at);
  if (run.submitted && std::abs(run.start - *run.submitted) < INT32_MAX)
    run.facts.waited = static_cast<std::int32_t>(run.start - *run.submitted);
  if (!run.end && run.lasted) run.end = run.start + *run.lasted;
  run.usage.when = {run.start, run.end.value_or(distant_future)};
  window_.widen({run.running ? distant_future : run.usage.when.end, run.start});
  const Instant asked = std::min(run.start, run.submitted.value_or(run.start));
  extent_.widen({asked, run.usage.when.end});
  last_submitted_ = std::max(last_submitted_, asked);
  if (run.raw_id.empty() && !all_digits(run.id)) part.accounting.tasks_without_raw_id.widen(run.usage.when);
  if (run.running || !run.end) {
    if (!run.earlier_start) captured_ = std::max(captured_, run.end);
    run.facts.ending = Ending::open;
    part.running.push_back({{run.usage, run.facts}, run.earlier_start});
    return;
  }
  if (*run.end < run.start - minute && !run.usage.request->claims.empty()) ++backwards_;
  run.usage.when.end = std::max(run.usage.when.end, run.start);
  part.has_run_of_no_length = part.has_run_of_no_length || run.usage.when.empty();
  part.ended.push_back({run.usage, run.facts});
}

void Runs::add_strangers(const JobRow& run, const std::vector<Witness>& strangers) {
  for (Witness stranger : strangers) {
    stranger.project = run.usage.project;
    stranger.nodes = run.usage.nodes;
    parts_[run.cluster].strangers[stranger].add(run.usage.when);
  }
}

void Runs::absorb(Runs& other, std::size_t parts) {
  for (auto& [cluster, more] : other.parts_) {
    Part& part = parts_[cluster];
    part.accounting.absorb(more.accounting);
    // Room for all at once, since a vector that grows is there twice while it does.
    if (part.ended.empty()) part.ended.reserve(more.ended.size() * (parts + parts / 4));
    part.ended.take(more.ended);
    part.has_run_of_no_length = part.has_run_of_no_length || more.has_run_of_no_length;
    part.running.insert(part.running.end(), more.running.begin(), more.running.end());
    for (const auto& [stranger, time] : more.strangers) part.strangers[stranger].add(time);
  }
  captured_ = std::max(captured_, other.captured_);
  first_start_.take(other.first_start_, other.first_start_.at < first_start_.at);
  last_end_.take(other.last_end_, other.last_end_.at > last_end_.at);
  is_cut_to_window_ = is_cut_to_window_ || other.is_cut_to_window_;
  has_only_raw_ids_ = has_only_raw_ids_ || other.has_only_raw_ids_;
  backwards_ += other.backwards_;
  guessed_hour = guessed_hour || other.guessed_hour;
  extent_.widen(other.extent_);
  window_.widen(other.window_);
  last_submitted_ = std::max(last_submitted_, other.last_submitted_);
}

/// Every job listed touches the window that was asked for, so that began by the earliest end and lasted until the
/// latest start; such windows are nearly always whole days.
Interval Runs::evident_days(const ReadOptions& options) const {
  if (window_.end == distant_past) return {{}, {}};
  return days_of({std::min(window_.start, window_.end), window_.end}, options);
}

Interval Runs::claimed_time(const ReadOptions& options) const {
  if (options.asked) return *options.asked;
  if (options.stated_period) return *options.stated_period;
  if (options.assumed_period) return {};
  // Jobs that all outlast the day of the latest start would be listed for later days too.
  const Interval days = evident_days(options);
  return window_.start < days.end ? days : Interval{{}, {}};
}

/// The time of capture, from the other running jobs, tells which reading of a start is right. False if none did.
bool Runs::settle_repeated_hour() {
  const std::optional<Instant> known = captured_;
  bool sure = true;
  for (auto& [cluster, part] : parts_) {
    for (auto& [run, earlier_start] : part.running) {
      if (!earlier_start) continue;
      Usage& usage = run.usage;
      sure = known.has_value();
      if (usage.when.end == distant_future) continue;
      const Instant earlier_end = *earlier_start + usage.when.length();
      if (known && std::abs(earlier_end - *known) < std::abs(usage.when.end - *known)) {
        run.facts.zone_offset =
            static_cast<std::int8_t>(run.facts.zone_offset + (usage.when.start - *earlier_start) / quarter_hour);
        usage.when = {*earlier_start, earlier_end};
      }
      captured_ = std::max<std::optional<Instant>>(captured_, usage.when.end);
    }
  }
  return sure;
}

/// A job or two may reach into the period from another month's output, whose jobs follow one another outside it.
/// sacct also lists the jobs that were waiting at the end of its window, and they start after it.
bool Runs::is_of_other_days(Interval period, const ReadOptions& options) const {
  if (period.length() < day) return false;
  if (extent_.end < period.start || extent_.start >= period.end) return true;
  const Interval sure{window_.start, last_submitted_};
  if (sure.empty() || (period.start <= sure.start && sure.end <= period.end)) return false;
  const Interval days = days_of(sure, options);
  const Seconds inside = days.clip(period).length();
  // Slurm's days and the invoice's may be in different zones.
  if (inside < day / 2) return true;
  return days.length() - inside >= 7 * day && inside * 4 < period.clip({.end = options.now}).length();
}

/// -T moves starts and ends to the edges of the window, and leaves the state as it is. Runs seldom start or end just
/// there by chance.
Interval Runs::cut_window(const ReadOptions& options) const {
  Interval window;
  if (options.asked || first_start_.runs == 0) return window;
  const Interval named = options.stated_period.value_or(options.assumed_period.value_or(Interval()));
  const auto is_midnight = [&](Instant at) { return at.epoch % day == 0 || options.zone().day_of(at).start == at; };
  const auto [start, starts] = first_start_;
  const auto [end, ends] = last_end_;
  if (start == named.start || is_midnight(start) || (starts > 1 && start.epoch % minute == 0)) window.start = start;
  // -T would have cut a run that starts earlier too.
  const bool starts_uncut = start < named.start && window.start != start;
  if (ends > 0 && ((end == named.end && !starts_uncut) || is_cut_to_window_ || (ends > 1 && is_midnight(end))))
    window.end = end;
  return window;
}

/// Says when the output was made, and for which time it has every job.
void Runs::describe(const Intake& intake, Instant captured, bool has_jobs, SacctOutput& output, Notes& notes) const {
  const ReadOptions& options = intake.options();
  Observation& observation = output.observation;
  const bool is_dated = captured_ && !is_cut_to_window_;
  observation.observed = is_dated && !options.asked ? captured : options.now;
  observation.earliest = is_dated || options.asked ? observation.observed : std::min(last_end_.at, options.now - 1);
  observation.covers.add(claimed_time(options).clip({.end = captured}));
  observation.window = cut_window(options);
  output.name = intake.name();
  output.has_only_raw_ids = has_only_raw_ids_;
  if (options.asked) return;

  output.first_day = evident_days(options).start;
  if (has_jobs) output.evident = {std::min(window_.start, window_.end), window_.end + 1};
  output.newest = std::min(extent_.end, captured);
  output.coverage_is_assumed = !options.stated_period && options.assumed_period;
  const auto period = options.stated_period ? options.stated_period : options.assumed_period;
  // A question may be about a few quiet days at the edge of a longer output.
  const bool can_tell = period && has_jobs && (options.stated_period || period->length() >= 7 * day);
  if (can_tell && is_of_other_days(*period, options)) {
    output.misfit =
        fmt::format("{}: its jobs show that it is sacct's output for {}, not for {}; check the file and the period",
                    intake.name(), to_string(evident_days(options)), to_string(*period));
  }
  if (period) return;
  notes.note({"assumed-coverage", intake.name()},
             "{}: it does not say which time it covers, and is taken to cover {}; --from and --until can say",
             intake.name(), observation.covers.empty() ? "none" : to_string(observation.covers.extent()));
}

void Runs::finish(Intake& intake, Symbol default_cluster) {
  const bool hour_is_sure = settle_repeated_hour();
  const Instant now = intake.options().now;
  const Instant captured = std::min(captured_.value_or(now), now);
  if (parts_.empty()) parts_[default_cluster];
  for (auto& [cluster, part] : parts_) {
    auto& records = intake.draft<Records>(cluster);
    records.topics.mark(Topic::history);
    Notes& notes = records.topics.notes(Topic::history);
    if (!captured_ && !part.running.empty()) {
      notes.incomplete(
          {"no-elapsed-column", intake.name()},
          "{}: it has running jobs and no Elapsed column to tell when it was made, so they count until now; add "
          "ElapsedRaw and Suspended",
          intake.name());
    }
    if (guessed_hour || !hour_is_sure) {
      notes.incomplete(
          {"ambiguous-local-time", intake.name()},
          "{}: some times are in the hour that repeats when the clocks go back, and may be an hour off; use "
          "SLURM_TIME_FORMAT=%s",
          intake.name());
    }
    if (backwards_ > 0)
      notes.incomplete({"end-before-start", intake.name()},
                       "{}: {} ended before starting, and counted for no time; mend the Start or End", intake.name(),
                       counted(backwards_, "job"));
    SacctOutput& output = part.accounting.outputs.emplace_back();
    output.runs = std::move(part.ended);
    for (Running& running : part.running) {
      running.run.usage.when.end = captured;
      if (running.run.usage.when.start <= captured) output.running.push_back(running.run);
    }
    for (const auto& [stranger, time] : part.strangers) {
      for (const Interval when : time.inside({.end = captured})) output.strangers.emplace_back(stranger).when = when;
    }
    if (part.has_run_of_no_length) drop_empty_starts(output);
    describe(intake, captured, part.accounting.has_jobs, output, notes);
    records.accounting.absorb(part.accounting);
  }
}

}  // namespace gpuacct::slurm
