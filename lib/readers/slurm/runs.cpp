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
    part.accounting.covered.add(intake.options().asked.value_or(Interval()).clip({.end = captured}));
    part.accounting.coverage_assumed = !intake.options().asked;
    records.accounting.absorb(part.accounting);
  }
}

}  // namespace gpuacct::slurm
