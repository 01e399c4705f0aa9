#include <algorithm>
#include <set>
#include <unordered_set>

#include "gpuacct/base/hostlist.h"
#include "gpuacct/history/reach.h"
#include "steps.h"

namespace gpuacct {
namespace {

constexpr std::string_view any_host = "*";

/// For each list, the records that the other list lacks. Most records are in both, and comparing times usually orders
/// them.
template <typename Record, typename Subject>
auto unmatched(const std::vector<Record>& one, const std::vector<Record>& other, const Subject& subject) {
  const auto is_before = [&](const Record* left, const Record* right) {
    return left->when != right->when ? left->when < right->when : subject(*left) < subject(*right);
  };
  const auto sorted = [&](const std::vector<Record>& records) {
    std::vector<const Record*> all;
    all.reserve(records.size());
    for (const Record& record : records) all.push_back(&record);
    std::ranges::sort(all, is_before);
    return all;
  };
  const auto ours = sorted(one);
  const auto theirs = sorted(other);
  std::pair<std::vector<const Record*>, std::vector<const Record*>> rest;
  std::ranges::set_difference(ours, theirs, std::back_inserter(rest.first), is_before);
  std::ranges::set_difference(theirs, ours, std::back_inserter(rest.second), is_before);
  return rest;
}

/// Adds the time in which the two lists have different numbers of records with the same `subject`.
template <typename Record, typename Subject>
void add_differences(const std::vector<Record>& one, const std::vector<Record>& other, const Subject& subject,
                     IntervalSet& time) {
  struct Edge {
    std::invoke_result_t<Subject, const Record&> subject;
    Instant at;
    int step;
  };
  std::vector<Edge> edges;
  const auto [ours, theirs] = unmatched(one, other, subject);
  for (const auto& [records, sign] : {std::pair{&ours, 1}, {&theirs, -1}}) {
    for (const Record* record : *records) {
      edges.push_back({subject(*record), record->when.start, sign});
      edges.push_back({subject(*record), record->when.end, -sign});
    }
  }
  std::ranges::sort(edges, {}, [](const Edge& edge) { return std::tie(edge.subject, edge.at); });
  int balance = 0;
  for (auto edge = edges.begin(); edge != edges.end(); ++edge) {
    balance += edge->step;
    if (balance != 0) time.add({edge->at, edge[1].at});
  }
}

/// Everything about a node that pricing uses for the period.
auto view_of(const Past& past, Symbol name, Interval period) {
  static const NodeTimeline unknown;
  const auto found = past.nodes.find(name);
  const NodeTimeline& node = found == past.nodes.end() ? unknown : found->second;
  // For an instant outside the period, it matters only whether it is before or after.
  const auto inside = [&](Instant at) { return std::clamp(at, period.start, period.end); };
  std::vector<std::pair<Interval, std::vector<Pool>>> spans;
  for (const NodeSpan* span : history::spans_around(node, period))
    spans.emplace_back(Interval{inside(span->when.start), inside(span->when.end)}, span->pools);
  const Node* const last = history::description_at(node, period.end);
  return std::tuple(std::move(spans), last != nullptr && !last->seen ? std::optional(last->pools) : std::nullopt,
                    node.portioned.inside(period));
}

/// The nodes whose timelines differ between the two, at any time.
std::set<Symbol> changed_nodes(const Past& before, const Past& after) {
  std::set<Symbol> names;
  for (const auto& [one, other] : {std::pair{&before, &after}, {&after, &before}}) {
    for (const auto& [name, node] : one->nodes) {
      const auto same = other->nodes.find(name);
      if (same == other->nodes.end() || same->second != node) names.insert(name);
    }
  }
  return names;
}

bool nodes_differ(const Past& before, const Past& after, Interval period, const std::string& hosts) {
  std::optional<std::vector<std::string>> used;
  for (const Symbol name : changed_nodes(before, after)) {
    if (view_of(before, name, period) == view_of(after, name, period)) continue;
    if (hosts == any_host) return true;
    if (!used) used = expand_hostlist(hosts);
    if (std::ranges::count(*used, name.str()) > 0) return true;
  }
  return false;
}

/// The project names and ids of the period's usage.
auto names_in(const Past& past, Interval period) {
  Cluster cluster;
  std::set<std::tuple<Symbol, Symbol, Interval>> names;
  if (past.projects.names.empty()) return std::pair(cluster.history.project_ids, names);
  std::ranges::copy_if(past.usage, std::back_inserter(cluster.history.usage),
                       [&](const Usage& usage) { return usage.when.overlaps(period); });
  history::name_projects(past.projects, period, cluster);
  std::set<Symbol> ids;
  for (const Usage& usage : cluster.history.usage) {
    if (!usage.when.overlaps(period)) continue;
    names.emplace(usage.uid, usage.project, usage.when.clip(period));
    if (cluster.history.project_ids.contains(usage.project)) ids.insert(cluster.history.project_ids.at(usage.project));
  }
  std::erase_if(cluster.history.project_ids, [&](const auto& entry) { return !ids.contains(entry.second); });
  return std::pair(cluster.history.project_ids, names);
}

/// The period's doubts, guessed time and witnesses.
auto open_in(const Past& past, Interval period) {
  std::set<std::string> doubts;
  for (Doubt& doubt : history::doubts_in(past, period)) doubts.insert(std::move(doubt.text));
  IntervalSet guessed;
  for (const Guess& guess : past.guesses) guessed.add(guess.usage.when.clip(period));
  std::set<Witness> witnesses;
  for (Witness& witness : history::witnesses_in(past, past.usage, period)) {
    witness.when = witness.when.clip(period);
    witnesses.insert(witness);
  }
  return std::tuple(doubts, guessed.intervals(), witnesses);
}

}  // namespace

IntervalSet time_of_differences(const Past& one, const Past& other) {
  IntervalSet time;
  add_differences(one.usage, other.usage, [](const Usage& usage) { return usage.holding(); }, time);
  add_differences(
      one.labels, other.labels,
      [](const LabelSpan& span) { return std::tuple(std::string_view(span.workload), span.project, span.labels); },
      time);
  return time;
}

bool differ_around(const Past& before, const Past& after, Interval period, const std::string& hosts) {
  return before.coverage.all().without(after.coverage.all()).overlap(period) > 0 ||
         open_in(before, period) != open_in(after, period) || names_in(before, period) != names_in(after, period) ||
         nodes_differ(before, after, period, hosts);
}

std::string hosts_used(std::span<const Cluster> clusters, Interval period) {
  std::unordered_set<Symbol> lists;
  for (const Cluster& cluster : clusters) {
    if (std::ranges::count(cluster.history.guesses, Guess::Kind::host, &Guess::kind) > 0) return std::string(any_host);
    for (const Usage& usage : cluster.history.usage) {
      if (usage.when.overlaps(period)) lists.insert(usage.nodes);
    }
  }
  std::set<std::string> hosts;
  for (const Symbol list : lists) {
    for (std::string& host : expand_hostlist(list.str())) hosts.insert(std::move(host));
  }
  constexpr std::size_t longest_list = 100'000;
  return hosts.size() > longest_list ? std::string(any_host) : compress_hostlist({hosts.begin(), hosts.end()});
}

}  // namespace gpuacct
