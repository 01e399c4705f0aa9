#include "gpuacct/history/reconcile.h"

#include <algorithm>

#include "steps.h"

namespace gpuacct {
namespace {

using Kind = Observation::Kind;

/// Labels and readings never replace each other, so those of all reports count.
void add_labels_and_readings(std::vector<Report>& reports, Past& past) {
  for (Report& report : reports) {
    for (LabelSpan& span : report.records.labels) {
      if (span.when.end == distant_future) span.when.end = report.last().observed;
      if (!span.when.empty()) past.labels.push_back(std::move(span));
    }
    std::ranges::move(report.records.readings, std::back_inserter(past.readings));
    std::ranges::move(report.records.peaks, std::back_inserter(past.peaks));
  }
  past.labels = joined(std::move(past.labels));
  unite(past.readings);
  unite(past.peaks);
}

}  // namespace

Observations::Observations(Batch& batch) : cluster(batch.cluster), platform(batch.platform) {
  for (Output& output : batch.outputs) {
    output.observation.number = std::ssize(all);
    all.push_back(&output.observation);
    reports.push_back({sequences.emplace_back(1, &output.observation), std::move(output.records)});
  }
}

Past reconcile(Observations observations, const Rules& rules) {
  std::vector<Report>& reports = observations.reports;
  const auto kind_of = [](const Report& report) { return report.last().kind; };
  std::ranges::stable_sort(reports, {},
                           [&](const Report& report) { return std::pair(kind_of(report), report.last().order()); });
  const auto of = [&](Kind kind) { return history::Reports(std::ranges::equal_range(reports, kind, {}, kind_of)); };

  Past past;
  past.coverage = coverage_of(observations, rules);
  history::add_witnesses(reports, past);
  history::add_jobs(of(Kind::accounting), rules, past);
  history::add_samples(of(Kind::samples), observations, past);
  history::add_snapshots(of(Kind::snapshot), rules, past);
  history::add_machines(of(Kind::machines), observations, rules, past);
  history::add_project_names(of(Kind::machines), observations, rules, past);
  history::add_nodes(of(Kind::nodes), past);
  history::check_unmeasured(reports, observations, rules, past);
  add_labels_and_readings(reports, past);
  return past;
}

std::vector<Doubt> contradictions_in(const Batch& batch) {
  Batch jobs{.cluster = batch.cluster, .platform = batch.platform};
  std::ranges::copy_if(batch.outputs, std::back_inserter(jobs.outputs),
                       [](const Output& output) { return output.observation.kind == Kind::accounting; });
  Past past = reconcile(Observations(jobs), {});
  past.coverage.doubts.clear();
  std::erase_if(past.questions,
                [](const OpenQuestion& question) { return question.kind != OpenQuestion::Kind::contradiction; });
  return history::doubts_in(past, {});
}

}  // namespace gpuacct
