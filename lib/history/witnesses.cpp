#include <algorithm>
#include <map>

#include <set>
#include <unordered_map>
#include <unordered_set>
#include "gpuacct/model/unplaced.h"
#include "steps.h"

namespace gpuacct::history {

namespace {

/// Drops the `unread` witness of a finished workload if some snapshot saw it running, since that showed its devices.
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

/// Finds the time for which a later batch supplied the data that a witness reports as missing. It is not enough that
/// the later batch lacks the witness, since it may also lack the series or column that revealed the problem.
class Mender {
 public:
  explicit Mender(Reports reports) : reports_(reports) {}

  IntervalSet mended(const Witness& witness, const Observation& by) {
    const bool is_of_labels = witness.kind == Witness::Kind::lost_labels;
    const std::string_view subject = witness.subject.str();
    if (!is_of_labels && subject != unplaced::without_node && subject != unplaced::without_phases) return {};
    if (by.batch == 0) return {};
    if (!is_indexed_) index();
    IntervalSet time;
    const auto is_later = [&](const Observation* other) { return other->batch > by.batch; };
    if (!is_of_labels) {
      for (const auto& [first, samples] : by_project_[witness.project]) {
        if (is_later(first)) time.add(samples->covers);
      }
      return time;
    }
    for (const auto& [labels, labelled] : labelled_) {
      if (!is_later(labels) || labelled.overlap(witness.when) == 0) continue;
      time.add(labelled);
      time.add(sampled_[labels->batch]);
    }
    return time;
  }

 private:
  void index() {
    is_indexed_ = true;
    for (const Report& report : reports_) {
      if (report.last().kind == Observation::Kind::samples) add_samples_of(report);
      if (report.last().kind != Observation::Kind::labels) continue;
      IntervalSet time;
      for (const LabelSpan& span : report.records.labels) time.add(span.when);
      for (const Observation* by : report.by) labelled_[by].add(time);
    }
  }

  void add_samples_of(const Report& report) {
    std::unordered_set<Symbol> projects;
    for (const Usage& usage : report.records.runs.usage) {
      if (!usage.request->claims.empty()) projects.insert(usage.project);
    }
    for (const Observation* by : report.by) {
      if (!by->doubt.empty() || !by->parts[static_cast<std::size_t>(RequestPart::gpus)]) continue;
      sampled_[by->batch].add(by->covers);
      for (const Symbol project : projects) by_project_[project].emplace(&report.first(), by);
    }
  }

  Reports reports_;
  bool is_indexed_ = false;
  /// For each project, the observations without a doubt in which it holds GPUs. Each is paired with the observation
  /// that first had those records.
  std::unordered_map<Symbol, std::set<std::pair<const Observation*, const Observation*>>> by_project_;
  std::map<BatchId, IntervalSet> sampled_;
  std::map<const Observation*, IntervalSet> labelled_;
};

/// Works out which virtual machine each node was. A machine applies from when it was first seen until another is seen.
/// The first machine also applies to all earlier time.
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
  Mender mender(reports);
  for (const Report& report : reports) {
    for (Witness witness : report.records.witnesses) {
      if (witness.kind == Witness::Kind::total && latest_totals.at(witness.when) != &report.last()) continue;
      if (witness.kind == Witness::Kind::machine) continue;
      if (witness.when.end == distant_future) witness.when.end = report.last().observed + 1;
      const IntervalSet mended = mender.mended(witness, report.last());
      if (mended.empty()) {
        past.witnesses.push_back(witness);
        continue;
      }
      for (const Interval when : mended.outside(witness.when)) past.witnesses.emplace_back(witness).when = when;
    }
  }
  drop_those_seen_running(reports, past.witnesses);
  add_machines_of_nodes(reports, past);
  std::ranges::sort(past.witnesses);
  past.witnesses.erase(std::ranges::unique(past.witnesses).begin(), past.witnesses.end());
}

std::vector<Witness> witnesses_in(const Past& past, std::span<const Usage> usage, Interval period) {
  // A machine starts a little before its node is first seen, and stops a little after it is last seen.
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
