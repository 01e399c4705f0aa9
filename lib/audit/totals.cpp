#include <algorithm>
#include <map>
#include <set>

#include "tests.h"

namespace gpuacct::audit {
namespace {

/// A scheduler's sums are whole seconds, and ours are exact.
constexpr Seconds tolerance = minute;

/// Seconds times units.
struct Sums {
  Fraction ours;
  Fraction theirs;
};

Fraction gpus_of(const Request& request) {
  Fraction units;
  for (const Claim& claim : request.claims) {
    if (!claim.unit.overlay) units += claim.units;
  }
  return units;
}

}  // namespace

void test_totals(const Cluster& cluster, Interval period, Audit& rows) {
  if (!traits_of(cluster.platform).has_accounting) return;
  // A sum cannot be cut, so only the reports that lie within the period tell of it. Of two that overlap, one is enough.
  IntervalSet reported;
  std::set<Interval> windows;
  Symbol source;
  for (const Witness& witness : cluster.history.witnesses) {
    if (witness.kind != Witness::Kind::total || witness.when.clip(period) != witness.when) continue;
    if (reported.overlap(witness.when) > 0) continue;
    reported.add(witness.when);
    windows.insert(witness.when);
    source = witness.source;
  }
  if (windows.empty()) {
    rows.push_back({.test = AuditTest::totals, .verdict = Verdict::no_witness, .note = "add the output of sreport"});
    return;
  }
  std::map<Symbol, Sums> by_project;
  for (const Witness& witness : cluster.history.witnesses) {
    if (witness.kind == Witness::Kind::total && !witness.project.empty() && windows.contains(witness.when))
      by_project[witness.project].theirs += witness.amount.value_or(0);
  }
  for (const Usage& usage : cluster.history.usage) {
    if (const Seconds held = usage.request->claims.empty() ? 0 : reported.overlap(usage.when); held > 0)
      by_project[usage.project].ours += gpus_of(*usage.request) * held;
  }
  for (const auto& [project, sums] : by_project) {
    AuditRow& row = rows.emplace_back();
    row.test = AuditTest::totals;
    row.subject = project.str();
    row.ours = to_hours(sums.ours);
    row.theirs = to_hours(sums.theirs);
    row.unit = "GPU-hours";
    row.witness = source.str();
    row.project = project;
    row.time = reported;
    if (std::max(sums.ours - sums.theirs, sums.theirs - sums.ours) <= tolerance) continue;
    row.verdict = Verdict::differs;
    row.note = fmt::format("the jobs of {} add up to {} GPU-hours, and {} has {}", project.str(), row.ours->decimal(2),
                           source.str(), row.theirs->decimal(2));
  }
}

}  // namespace gpuacct::audit
