#include <algorithm>
#include <map>

#include "steps.h"

namespace gpuacct::history {

namespace {

/// What a finished workload had is unread only if no snapshot saw it running.
void drop_those_seen_running(Reports reports, std::vector<Witness>& witnesses) {
  std::map<std::tuple<Instant, Symbol, std::string_view>, bool> seen;
  for (const Witness& witness : witnesses) {
    if (witness.kind == Witness::Kind::unread) seen[{witness.when.start, witness.project, witness.subject.str()}];
  }
  for (const Report& report : seen.empty() ? Reports() : reports) {
    if (report.last().kind != Observation::Kind::snapshot || !report.last().doubt.empty()) continue;
    for (const Usage& usage : report.records.runs.usage) {
      if (usage.when.end != distant_future) continue;
      const auto found = seen.find({usage.when.start, usage.project, usage.workload.view()});
      if (found != seen.end()) found->second = true;
    }
  }
  std::erase_if(witnesses, [&](const Witness& witness) {
    return witness.kind == Witness::Kind::unread &&
           seen.at({witness.when.start, witness.project, witness.subject.str()});
  });
}

}  // namespace

void add_witnesses(Reports reports, Past& past) {
  std::map<Interval, const Observation*> latest_totals;
  for (const Report& report : reports) {
    for (const Witness& witness : report.records.witnesses) {
      if (witness.kind != Witness::Kind::total) continue;
      const Observation*& latest = latest_totals[witness.when];
      if (latest == nullptr || latest->order() < report.last().order()) latest = &report.last();
    }
  }
  for (const Report& report : reports) {
    for (Witness witness : report.records.witnesses) {
      if (witness.kind == Witness::Kind::total && latest_totals.at(witness.when) != &report.last()) continue;
      if (witness.kind != Witness::Kind::machine && witness.when.end == distant_future)
        witness.when.end = report.last().observed + 1;
      past.witnesses.push_back(witness);
    }
  }
  drop_those_seen_running(reports, past.witnesses);
  std::ranges::sort(past.witnesses);
  past.witnesses.erase(std::ranges::unique(past.witnesses).begin(), past.witnesses.end());
}

std::vector<Witness> witnesses_in(const Past& past, Interval period) {
  // A machine starts before its node is first seen, and stops after it was last.
  constexpr Seconds margin = hour;
  std::vector<Witness> found;
  for (const Witness& witness : past.witnesses) {
    if (witness.kind != Witness::Kind::machine) {
      if (witness.when.overlaps(period)) found.push_back(witness);
      continue;
    }
    const auto node = past.nodes.find(witness.nodes);
    if (node == past.nodes.end()) continue;
    IntervalSet time;
    for (const NodeSpan& span : node->second.spans)
      time.add(period.clip({span.when.start - margin, span.when.end + margin}));
    for (const Interval when : time.intervals()) found.emplace_back(witness).when = when;
  }
  return found;
}

}  // namespace gpuacct::history
