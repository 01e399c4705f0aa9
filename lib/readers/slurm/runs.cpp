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

}  // namespace

void Runs::Part::store(const Usage& usage, bool has_only_raw_id) {
  has_only_raw_id ? accounting.by_raw_id.push_back(usage) : accounting.store(usage, records);
}

void Runs::add(Run& run) {
  Part& part = parts_[run.cluster];
  if (parts_.size() == 1 && part.records.empty()) part.records.reserve(usual_part);
  part.accounting.has_jobs = true;
  part.accounting.has_gpus = part.accounting.has_gpus || !run.usage.request->claims.empty();
  run.usage.workload = run.id.empty() ? run.raw_id : run.id;
  if (!run.id.empty() && !run.raw_id.empty() && run.id != run.raw_id) {
    part.accounting.ids.emplace_back(to_integer(run.raw_id).value_or(0), run.id);
  }
  if (!run.end && run.lasted) run.end = run.start + *run.lasted;
  run.usage.when = {run.start, run.end.value_or(distant_future)};
  window_.widen({run.running ? distant_future : run.usage.when.end, run.start});
  const Instant asked = std::min(run.start, run.submitted.value_or(run.start));
  extent_.widen({asked, run.usage.when.end});
  last_submitted_ = std::max(last_submitted_, asked);
  if (run.raw_id.empty() && !all_digits(run.id)) part.accounting.tasks_without_raw_id.widen(run.usage.when);
  if (run.running || !run.end) {
    if (!run.earlier_start) captured_ = std::max(captured_, run.end);
    run.usage.ending = Ending::open;
    part.running.push_back({run.usage, run.id.empty(), run.earlier_start});
    return;
  }
  if (run.end < run.start) ++backwards_;
  run.usage.when.end = std::max(run.usage.when.end, run.start);
  part.store(run.usage, run.id.empty());
}

void Runs::absorb(Runs& other, std::size_t parts) {
  for (auto& [cluster, more] : other.parts_) {
    Part& part = parts_[cluster];
    part.accounting.absorb(more.accounting);
    // Room for all at once, since a vector that grows is there twice while it does.
    if (part.records.empty()) part.records.reserve(more.records.size() * (parts + parts / 4));
    part.records.insert(part.records.end(), more.records.begin(), more.records.end());
    part.running.insert(part.running.end(), more.running.begin(), more.running.end());
  }
  captured_ = std::max(captured_, other.captured_);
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
  if (options.asked || !options.for_ledger) return options.asked.value_or(Interval());
  // A ledger must not take one file for all time.
  if (options.stated_period) return *options.stated_period;
  // Jobs that all outlast the day of the latest start would be listed for later days too.
  const Interval days = evident_days(options);
  return window_.start < days.end ? days : Interval{{}, {}};
}

/// The time of capture, from the other running jobs, tells which reading of a start is right. False if none did.
bool Runs::settle_repeated_hour() {
  const std::optional<Instant> known = captured_;
  bool sure = true;
  for (auto& [cluster, part] : parts_) {
    for (auto& [usage, has_only_raw_id, earlier_start] : part.running) {
      if (!earlier_start) continue;
      sure = known.has_value();
      if (usage.when.end == distant_future) continue;
      const Instant earlier_end = *earlier_start + usage.when.length();
      if (known && std::abs(earlier_end - *known) < std::abs(usage.when.end - *known)) {
        usage.zone_offset =
            static_cast<std::int8_t>(usage.zone_offset + (usage.when.start - *earlier_start) / quarter_hour);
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

void Runs::claim_time(const Intake& intake, Instant captured, Accounting& accounting, Notes& notes) const {
  const ReadOptions& options = intake.options();
  const Interval claimed = claimed_time(options);
  const bool is_stated = !options.asked && options.stated_period;
  const Interval stated = options.stated_period.value_or(Interval{{}, {}});
  // A report may be about a few quiet days at the edge of a longer output.
  const bool can_tell = options.for_ledger || stated.length() >= 7 * day;
  if (is_stated && can_tell && accounting.has_jobs && is_of_other_days(stated, options)) {
    accounting.misfits.insert(fmt::format("{}: by its jobs it is sacct's output for {}, not for {}", intake.name(),
                                          to_string(evident_days(options)), to_string(stated)));
    if (options.for_ledger) return;
  } else {
    accounting.fits = true;
  }
  const Interval covered = claimed.clip({.end = captured});
  accounting.covered.add(covered);
  accounting.coverage_assumed = !options.asked && !options.for_ledger;
  if (options.asked) return;
  accounting.first_days.insert(evident_days(options).start);
  if (options.for_ledger && !is_stated) {
    notes.note({"assumed-coverage", intake.name()},
               "{}: it does not say which time it covers, and is taken to cover {}; --from and --until can say",
               intake.name(), covered.empty() ? "none" : to_string(covered));
  }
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
      notes.warn({"end-before-start", intake.name()}, "{}: {} ended before starting, and counted for no time",
                 intake.name(), counted(backwards_, "job"));
    // A row of no length is not the end of a run that the same output has as running.
    std::set<std::pair<Instant, CompactText>> going_on;
    for (const Running& run : part.running) going_on.emplace(run.usage.when.start, run.usage.workload);
    std::erase_if(part.accounting.moments,
                  [&](const Usage& row) { return going_on.contains({row.when.start, row.workload}); });
    for (Running& run : part.running) {
      run.usage.when.end = captured;
      if (run.usage.when.start <= captured) part.store(run.usage, run.has_only_raw_id);
    }
    part.accounting.batches.push_back(std::move(part.records));
    claim_time(intake, captured, part.accounting, notes);
    records.accounting.absorb(part.accounting);
  }
}

}  // namespace gpuacct::slurm
