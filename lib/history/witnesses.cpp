#include <algorithm>
#include <map>

#include <set>
#include <unordered_map>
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

/// A node is a machine until it is first seen to be another, and it was its first one before that too.
void add_machines_of_nodes(Reports reports, Past& past) {
  std::map<Symbol, std::set<std::pair<Instant, Witness>>> by_node;
  for (const Report& report : reports) {
    const Observation& by = report.first();
    for (const Witness& witness : report.records.witnesses) {
      if (witness.kind == Witness::Kind::machine)
        by_node[witness.nodes].emplace(by.covers.empty() ? by.observed : by.covers.extent().start, witness);
    }
  }
  for (const auto& [node, sightings] : by_node) {
    std::map<Witness, IntervalSet> times;
    for (auto seen = sightings.begin(); seen != sightings.end(); ++seen) {
      const auto next =
          std::find_if(seen, sightings.end(), [&](const auto& other) { return other.first > seen->first; });
      times[seen->second].add({seen->first == sightings.begin()->first ? distant_past : seen->first,
                               next == sightings.end() ? distant_future : next->first});
    }
    for (const auto& [witness, time] : times) {
      for (const Interval when : time.intervals()) past.witnesses.emplace_back(witness).when = when;
    }
  }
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
      if (witness.kind == Witness::Kind::machine) continue;
      if (witness.when.end == distant_future) witness.when.end = report.last().observed + 1;
      past.witnesses.push_back(witness);
    }
  }
  drop_those_seen_running(reports, past.witnesses);
  add_machines_of_nodes(reports, past);
  std::ranges::sort(past.witnesses);
  past.witnesses.erase(std::ranges::unique(past.witnesses).begin(), past.witnesses.end());
}

std::vector<Witness> witnesses_in(const Past& past, std::span<const Usage> usage, Interval period) {
  // A machine starts before its node is first seen, and stops after it was last.
  const auto padded = [](Interval when) { return Interval{when.start - hour, when.end + hour}; };
  std::unordered_map<Symbol, IntervalSet> lives;
  for (const Witness& witness : past.witnesses) {
    if (witness.kind == Witness::Kind::machine) lives[witness.nodes];
  }
  for (auto& [name, life] : lives) {
    const auto node = past.nodes.find(name);
    if (node == past.nodes.end()) continue;
    for (const NodeSpan& span : node->second.spans) life.add(padded(span.when));
  }
  for (const Usage& record : lives.empty() ? std::span<const Usage>() : usage) {
    const auto life = lives.find(record.nodes);
    if (life != lives.end() && record.when.overlaps(period)) life->second.add(padded(record.when));
  }
  std::vector<Witness> found;
  for (const Witness& witness : past.witnesses) {
    if (!witness.when.overlaps(period)) continue;
    const bool is_machine = witness.kind == Witness::Kind::machine;
    for (const Interval when :
         is_machine ? lives.at(witness.nodes).inside(witness.when.clip(period)) : std::vector{witness.when})
      found.emplace_back(witness).when = when;
  }
  return found;
}

}  // namespace gpuacct::history
