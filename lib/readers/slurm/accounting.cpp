#include "accounting.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "gpuacct/base/text.h"
#include "gpuacct/model/totals.h"
#include "outputs.h"
#include "silence.h"

namespace gpuacct::slurm {
namespace {

struct IdHash {
  std::size_t operator()(const CompactText& id) const { return id.hash(); }
};

}  // namespace

void Accounting::absorb(Accounting& other) {
  std::ranges::move(other.outputs, std::back_inserter(outputs));
  std::ranges::move(other.ids, std::back_inserter(ids));
  std::ranges::move(other.totals, std::back_inserter(totals));
  tasks_without_raw_id.widen(other.tasks_without_raw_id);
  has_jobs = has_jobs || other.has_jobs;
  has_gpus = has_gpus || other.has_gpus;
}

void Accounting::name_raw_ids(Cluster& cluster, Batch& batch) {
  if (std::ranges::none_of(outputs, &SacctOutput::has_only_raw_ids)) return;
  const std::unordered_map<std::int64_t, std::string> names(ids.begin(), ids.end());
  bool may_repeat = false;
  const auto name = [&](Usage& usage) {
    const auto id = names.find(to_integer(usage.workload.view()).value_or(-1));
    if (id != names.end()) usage.workload = id->second;
    may_repeat = may_repeat || (id == names.end() && usage.when.overlaps(tasks_without_raw_id));
  };
  for (SacctOutput& output : outputs) {
    if (!output.has_only_raw_ids) continue;
    batch.unfit = fmt::format("{}: a ledger knows a job by its JobID, and this output has only JobIDRaw; use \"{}\"",
                              output.name, sacct_command);
    for (Usage& usage : output.runs.usage) name(usage);
    for (Run& run : output.running) name(run.usage);
  }
  if (!may_repeat) return;
  cluster.topics.notes(Topic::history)
      .incomplete({"mixed-job-ids", cluster.name},
                  "{}: one output has only JobIDRaw and another only JobID, so an array task in both counts twice; "
                  "give both with the JobID column",
                  cluster.name.str());
}

/// If no saved output goes on with a job that is running in one, those after that one are missing: nothing is covered
/// from when it was made until the first day of a later one.
IntervalSet Accounting::time_without_output() const {
  std::unordered_map<CompactText, Interval, IdHash> last_seen;
  std::set<Instant> first_days;
  for (const SacctOutput& output : outputs) {
    if (!output.first_day) continue;
    first_days.insert(*output.first_day);
    for (const Run& run : output.running) {
      Interval& when = last_seen.try_emplace(run.usage.workload, run.usage.when).first->second;
      if (run.usage.when.end > when.end) when = run.usage.when;
    }
  }
  if (outputs.size() < 2 || last_seen.empty()) return {};
  for (const SacctOutput& output : outputs) {
    for (const Usage& usage : output.runs.usage) {
      const auto open = last_seen.find(usage.workload);
      if (open == last_seen.end()) continue;
      const Observation& observation = output.observation;
      const bool is_earlier_run = usage.when.end < open->second.start - day ||
                                  (observation.is_dated() && observation.observed <= open->second.end &&
                                   usage.when.start != open->second.start);
      if (!is_earlier_run) last_seen.erase(open);
    }
  }
  IntervalSet time;
  for (const auto& [job, when] : last_seen) {
    const auto later = first_days.lower_bound(when.end);
    time.add({when.end, later == first_days.end() ? distant_future : *later});
  }
  return time;
}

/// A saved output covers no time if it has no job, and none in which all of them are silent against the odds.
void Accounting::leave_out_silence(Cluster& cluster, const ReadOptions& options) {
  IntervalSet claimed;
  IntervalSet with_jobs;
  const Interval period = options.stated_period.value_or(options.assumed_period.value_or(Interval()));
  for (const SacctOutput& output : outputs) {
    if (!output.first_day) continue;
    const IntervalSet time = output.observation.covers.intersection(IntervalSet(period));
    claimed.add(time);
    if (!output.runs.empty()) with_jobs.add(time);
  }
  if (claimed.empty()) return;
  IntervalSet silence = claimed.without(with_jobs);
  silence.add(unlikely_silence(outputs, claimed.extent()).intersection(claimed));
  if (!silence.empty()) silence = silence.without(time_vouched_for(totals, outputs));
  if (silence.empty()) return;
  for (SacctOutput& output : outputs) {
    if (output.first_day) output.observation.covers = output.observation.covers.without(silence);
  }
  cluster.topics.notes(Topic::history)
      .note({"silent-accounting", cluster.name},
            "{}: sacct's output {}, so that time is a gap; if nothing ran, show it by giving the output of \"{}\" with "
            "it",
            cluster.name.str(),
            with_jobs.empty() ? "has no job"
                              : fmt::format("falls silent at {} for far longer than its jobs make likely",
                                            rfc3339(silence.extent().start)),
            totals_command(Platform::slurm));
}

/// One output for each window, since a later report replaces only that of the very same window.
void Accounting::add_totals(Batch& batch, Instant now) {
  std::ranges::sort(totals, {}, [](const Witness& total) { return std::tie(total.when, total); });
  totals.erase(std::ranges::unique(totals).begin(), totals.end());
  for (std::size_t index = 0; index < totals.size(); ++index) {
    if (index == 0 || totals[index].when != totals[index - 1].when) batch.add(Observation::Kind::witnesses, now, false);
    batch.outputs.back().records.witnesses.push_back(totals[index]);
  }
}

void Accounting::finish(Cluster& cluster, Batch& batch, const ReadOptions& options) {
  name_raw_ids(cluster, batch);
  Notes& notes = cluster.topics.notes(Topic::history);
  std::ranges::stable_sort(outputs, {}, &SacctOutput::name);
  const bool any_fits = std::ranges::any_of(outputs, [](const SacctOutput& output) { return output.misfit.empty(); });
  if (!any_fits && !outputs.empty()) {
    batch.unfit = outputs.front().misfit;
    notes.incomplete({"input-outside-period", cluster.name}, "{}", batch.unfit);
  } else if (std::ranges::any_of(outputs, &SacctOutput::coverage_is_assumed)) {
    notes.note({"assumed-coverage", cluster.name},
               "{}: sacct's output does not say which time it covers, so it is taken to cover the period",
               cluster.name.str());
  }
  const IntervalSet unknown = time_without_output();
  for (SacctOutput& output : outputs) {
    IntervalSet& covers = output.observation.covers;
    covers = any_fits && !output.misfit.empty() ? IntervalSet() : covers.without(unknown);
    for (const Run& run : output.running) output.runs.push_back(run);
  }
  leave_out_silence(cluster, options);
  for (SacctOutput& output : outputs) {
    Output& added = batch.outputs.emplace_back();
    added.observation = std::move(output.observation);
    added.records.runs = std::move(output.runs);
    added.records.witnesses = std::move(output.strangers);
  }
}

}  // namespace gpuacct::slurm
