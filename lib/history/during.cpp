#include <algorithm>
#include <unordered_map>

#include "gpuacct/base/time.h"
#include "gpuacct/model/twins.h"
#include "steps.h"

namespace gpuacct {
namespace {

/// On a node where holders can choose a part of a card, a holder that chooses none gets a whole card.
void give_whole_cards(const Past& past, Interval period, std::vector<Usage>& records) {
  std::unordered_map<Symbol, const IntervalSet*> times;
  for (const auto& [name, node] : past.nodes) {
    if (node.portioned.overlap(period) > 0) times[name] = &node.portioned;
  }
  if (times.empty()) return;
  std::unordered_map<const Request*, const Request*> with_whole_cards;
  for (Usage& usage : records) {
    const auto time = times.find(usage.nodes);
    if (time == times.end() || time->second->overlap(usage.when.clip(period)) == 0) continue;
    const Request*& whole = with_whole_cards[usage.request];
    if (whole == nullptr) {
      Request request = *usage.request;
      for (Claim& claim : request.claims) claim.portion = claim.portion.value_or(Portion{.of_card = 1});
      whole = intern(std::move(request));
    }
    usage.request = whole;
  }
}

void note_error_bound(const Coverage& coverage, Interval period, Notes& notes) {
  const IntervalSet in_use = IntervalSet(period).intersection(coverage.by_snapshots);
  Seconds longest = 0;
  for (std::size_t index = 1; index < coverage.snapshots.size() && !in_use.empty(); ++index) {
    const Interval between{coverage.snapshots[index - 1], coverage.snapshots[index]};
    if (in_use.overlap(between) > 0) longest = std::max(longest, between.length());
  }
  if (longest == 0) return;
  notes.note({"hours-from-snapshots", coverage.cluster},
             "{}: the hours come from snapshots at most {} apart; a deleted workload's hours may be short by up to "
             "that much, and a workload that came and went between two snapshots is missed",
             coverage.cluster.str(), describe_duration(longest));
}

/// Adds everything that depends on the period. The cluster must have its usage already.
void complete(const Past& past, Interval period, Cluster& cluster) {
  cluster.name = past.coverage.cluster;
  cluster.platform = past.coverage.platform;
  History& history = cluster.history;
  history.coverage = past.coverage.all();
  for (const Guess& guess : past.guesses) {
    if (guess.usage.when.overlaps({period.start - (guess.kind == Guess::Kind::later ? hour : 0), period.end}))
      history.guesses.push_back(guess);
  }
  give_whole_cards(past, period, history.usage);
  history::name_projects(past.projects, period, cluster);
  history.witnesses = history::witnesses_in(past, history.usage, period);
  history.doubts = history::doubts_in(past, period);
  history.may_hide_portions = history::may_hide_portions(past.coverage, period);
  note_error_bound(past.coverage, period, cluster.topics.notes(Topic::history));
}

}  // namespace

Cluster during(const Past& past, Interval period) {
  Cluster cluster;
  History& history = cluster.history;
  const auto overlaps = [&](const auto& record) { return record.when.overlaps(period); };
  history.usage.reserve(past.usage.size());
  std::ranges::copy_if(past.usage, std::back_inserter(history.usage), overlaps);
  std::ranges::copy_if(past.labels, std::back_inserter(history.labels), overlaps);
  std::ranges::copy_if(past.peaks, std::back_inserter(history.peaks), overlaps);
  std::ranges::copy_if(past.readings, std::back_inserter(history.readings),
                       [&](const Reading& reading) { return period.overlaps({reading.start, reading.start + hour}); });
  for (const auto& [name, node] : past.nodes) {
    for (const NodeSpan* span : history::spans_around(node, period)) history.nodes.push_back(*span);
    if (const Node* const last = history::description_at(node, period.end)) cluster.snapshot.nodes.push_back(*last);
  }
  complete(past, period, cluster);
  return cluster;
}

std::vector<Cluster> with_history(std::vector<ClusterInput> inputs, Interval period, const Rules& rules) {
  std::vector<Cluster> clusters;
  for (ClusterInput& input : inputs) {
    // Without a ledger, a snapshot says only what is held now, so it gives no history.
    std::erase_if(input.batch.outputs,
                  [](const Output& output) { return output.observation.kind == Observation::Kind::snapshot; });
    Past past = reconcile(Observations(input.batch), rules);
    Cluster& cluster = clusters.emplace_back(std::move(input.cluster));
    History& history = cluster.history;
    history.usage = std::move(past.usage);
    history.labels = std::move(past.labels);
    history.peaks = std::move(past.peaks);
    history.readings = std::move(past.readings);
    for (auto& [name, node] : past.nodes) std::ranges::move(node.spans, std::back_inserter(history.nodes));
    complete(past, period, cluster);
  }
  refuse_twins(clusters);
  return clusters;
}

}  // namespace gpuacct
