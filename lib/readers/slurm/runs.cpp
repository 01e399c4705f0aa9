#include "runs.h"

#include <algorithm>

#include "gpuacct/base/text.h"

namespace gpuacct::slurm {
namespace {

constexpr std::size_t batch_size = 1U << 16U;

void store(Usage usage, bool has_only_raw_id, Records::Accounting& accounting) {
  if (usage.when.empty()) return;
  if (has_only_raw_id) return accounting.by_raw_id.push_back(std::move(usage));
  // Small batches, so that a long output never needs a vector twice its size.
  if (accounting.batches.empty() || accounting.batches.back().size() == batch_size) accounting.batches.emplace_back();
  accounting.batches.back().push_back(std::move(usage));
}

}  // namespace

void Runs::add(Run run) {
  Part& part = parts_[run.cluster];
  part.accounting.has_jobs = true;
  part.accounting.has_gpus = part.accounting.has_gpus || !run.usage.request->claims.empty();
  run.usage.workload = run.id.empty() ? run.raw_id : run.id;
  if (!run.id.empty() && !run.raw_id.empty() && run.id != run.raw_id) {
    part.accounting.ids.emplace_back(to_integer(run.raw_id).value_or(0), run.id);
  }
  if (!run.end && run.lasted) run.end = run.start + *run.lasted;
  run.usage.when = {run.start, run.end.value_or(distant_future)};
  window_ = {std::min(window_.start, run.running ? distant_future : run.usage.when.end),
             std::max(window_.end, run.start)};
  if (run.running || !run.end) {
    captured_ = std::max(captured_, run.end);
    part.running.emplace_back(std::move(run.usage), run.id.empty());
    return;
  }
  if (run.end < run.start) ++backwards_;
  store(std::move(run.usage), run.id.empty(), part.accounting);
}

void Runs::absorb(Runs& other) {
  for (auto& [cluster, more] : other.parts_) {
    Part& part = parts_[cluster];
    part.accounting.absorb(more.accounting);
    std::ranges::move(more.running, std::back_inserter(part.running));
  }
  captured_ = std::max(captured_, other.captured_);
  backwards_ += other.backwards_;
  window_ = {std::min(window_.start, other.window_.start), std::max(window_.end, other.window_.end)};
}

Interval Runs::claimed_time(const ReadOptions& options) const {
  if (options.asked || !options.wants_sightings) return options.asked.value_or(Interval());
  if (options.stated_period) return *options.stated_period;
  // A ledger must not take one file for all time. Every job listed touches the window that was asked for, so that
  // began by the earliest end and lasted until the latest start; such windows are nearly always whole days.
  if (window_.end == distant_past) return {{}, {}};
  const TimeZone zone = options.input_zone.value_or(TimeZone::of_machine());
  return {zone.day_of(std::min(window_.start, window_.end)).start, zone.day_of(window_.end).end};
}

void Runs::finish(Intake& intake, Symbol default_cluster) {
  const Instant now = intake.options().now;
  const Instant captured = std::min(captured_.value_or(now), now);
  if (parts_.empty()) parts_[default_cluster];
  for (auto& [cluster, part] : parts_) {
    auto& records = intake.draft<Records>(cluster);
    records.topics.mark(Topic::history);
    Notes& notes = records.topics.notes(Topic::history);
    if (!captured_ && !part.running.empty()) {
      notes.incomplete(
          "{}: it has running jobs and no Elapsed column to tell when it was made, so they count until now; add "
          "ElapsedRaw and Suspended",
          intake.name());
    }
    if (backwards_ > 0)
      notes.warn("{}: {} ended before starting, and counted for no time", intake.name(), counted(backwards_, "job"));
    for (auto& [usage, has_only_raw_id] : part.running) {
      usage.when.end = captured;
      part.accounting.unsettled.emplace(usage.project, usage.workload, usage.when.start);
      store(std::move(usage), has_only_raw_id, part.accounting);
    }
    const Interval covered = claimed_time(intake.options()).clip({.end = captured});
    part.accounting.covered.add(covered);
    if (intake.options().wants_sightings && !intake.options().asked && !intake.options().stated_period) {
      notes.note("{}: it does not say which time it covers, and is taken to cover {}; --from and --until can say",
                 intake.name(), covered.empty() ? "none" : to_string(covered));
    }
    part.accounting.coverage_assumed = !intake.options().asked && !intake.options().wants_sightings;
    records.accounting.absorb(part.accounting);
  }
}

}  // namespace gpuacct::slurm
