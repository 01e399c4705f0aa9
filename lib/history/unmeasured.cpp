#include <algorithm>
#include <map>

#include "gpuacct/base/time.h"
#include "steps.h"

/// Metric samples give only a resource name and an amount. They miss DRA devices, and parts of cards that a pod gets
/// without asking for a resource. Snapshots show both, so this file joins snapshots with samples.
namespace gpuacct::history {
namespace {

using Kind = Observation::Kind;

bool is_beyond_samples(const Claim& claim) {
  return claim.portion || !claim.unit.type.empty() || claim.unit.vendor.empty();
}

bool has_resources_of(const Request& sampled, const Request& seen) {
  return std::ranges::all_of(seen.claims, [&](const Claim& claim) {
    return std::ranges::any_of(sampled.claims,
                               [&](const Claim& own) { return own.unit.resource == claim.unit.resource; });
  });
}

/// Adds the parts of a sampled record that none of `runs` covers. A sample stands for a whole step, so it may outlast
/// its run by a little; that surplus is dropped. A longer part, which no snapshot saw, gets the GPUs of the run before
/// it.
void add_rest(const Usage& sampled, const std::vector<const Usage*>& runs, Seconds tolerance,
              std::vector<Usage>& records) {
  IntervalSet seen;
  for (const Usage* run : runs) seen.add(run->when);
  for (const Interval when : seen.outside(sampled.when)) {
    const auto before = std::ranges::find(runs, when.start, [](const Usage* run) { return run->when.end; });
    if (before != runs.end() && when.length() < tolerance) continue;
    Usage& rest = records.emplace_back(sampled);
    rest.when = when;
    if (before == runs.end()) continue;
    Request request = *sampled.request;
    request.claims = (*before)->request->claims;
    rest.request = intern(std::move(request));
  }
}

/// For each observation of the report, the time from the snapshot before it to the snapshot after it.
IntervalSet time_around(const Report& report, const std::vector<Instant>& snapshots) {
  IntervalSet time;
  for (const Observation* by : report.by) {
    const auto same = std::ranges::equal_range(snapshots, by->observed);
    time.add({same.begin() == snapshots.begin() ? distant_past : *std::prev(same.begin()),
              same.end() == snapshots.end() ? distant_future : *same.end()});
  }
  return time;
}

}  // namespace

void join_unmeasured(const std::vector<Usage>& seen, const Rules& rules, Past& past) {
  std::map<std::tuple<Symbol, CompactText, Symbol>, std::vector<const Usage*>> runs;
  for (const Usage& run : seen) {
    if (past.coverage.sampled.overlap(run.when) > 0 && std::ranges::any_of(run.request->claims, is_beyond_samples))
      runs[{run.project, run.workload, run.nodes}].push_back(&run);
  }
  if (runs.empty()) return;
  const auto runs_of = [&](const Usage& sampled) {
    return runs.find({sampled.project, sampled.workload, sampled.nodes});
  };
  for (const Usage& sampled : past.usage) {
    const auto own = runs_of(sampled);
    if (own == runs.end()) continue;
    std::erase_if(own->second, [&](const Usage* run) {
      return run->when.overlaps(sampled.when) && has_resources_of(*sampled.request, *run->request);
    });
  }
  std::vector<Usage> joined;
  for (const Usage& sampled : past.usage) {
    const auto own = runs_of(sampled);
    own == runs.end() ? joined.push_back(sampled) : add_rest(sampled, own->second, rules.gap_tolerance, joined);
  }
  IntervalSet covered = past.coverage.sure;
  covered.add(past.coverage.doubtful);
  for (const auto& [name, own] : runs) {
    for (const Usage* run : own) {
      for (const Interval when : covered.inside(run->when)) joined.emplace_back(*run).when = when;
    }
  }
  past.usage = std::move(joined);
}

void check_unmeasured(Reports reports, const Observations& observations, const Rules& rules, Past& past) {
  const auto is_unmeasured = [](const Witness& witness) { return witness.kind == Witness::Kind::unmeasured; };
  if (std::ranges::none_of(past.witnesses, is_unmeasured)) return;
  std::vector<Instant> snapshots;
  for (const Observation* observation : observations.all) {
    if (observation->kind == Kind::snapshot && observation->doubt.empty()) snapshots.push_back(observation->observed);
  }
  std::ranges::sort(snapshots);
  IntervalSet watched;
  for (const Instant at : snapshots) watched.add({at - rules.gap_tolerance / 2, at + (rules.gap_tolerance + 1) / 2});
  const IntervalSet blind = past.coverage.sampled.without(watched);

  std::map<Witness, IntervalSet> times;
  const auto add = [&](Witness witness, const IntervalSet& time) {
    witness.kind = Witness::Kind::unread;
    witness.when = {};
    witness.advice =
        Symbol(fmt::format("hands out GPUs whose holders metrics do not show, and no snapshot was collected then, so "
                           "those GPUs are not billed; run 'gpuacct collect' on the cluster every few minutes (at most "
                           "{} apart), and list the earlier time in accepted_differences",
                           describe_duration(rules.gap_tolerance)));
    times[witness].add(time.intersection(blind));
  };
  for (const Report& report : reports) {
    for (const Witness& witness : report.records.witnesses) {
      if (is_unmeasured(witness) && witness.is_standing()) add(witness, time_around(report, snapshots));
    }
  }
  for (const Witness& witness : past.witnesses) {
    if (is_unmeasured(witness) && witness.when.start != distant_past) add(witness, IntervalSet(witness.when));
  }
  std::erase_if(past.witnesses, is_unmeasured);
  for (const auto& [witness, time] : times) {
    for (const Interval when : time.intervals()) past.witnesses.emplace_back(witness).when = when;
  }
  std::ranges::sort(past.witnesses);
}

}  // namespace gpuacct::history
