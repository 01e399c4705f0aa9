#include "gpuacct/collect/collector.h"

#include <algorithm>
#include <utility>

#include "gpuacct/base/error.h"
#include "gpuacct/base/parallel.h"
#include "gpuacct/base/text.h"
#include "gpuacct/readers/read.h"

namespace gpuacct {
namespace {

/// Accounting records and samples can arrive late.
constexpr Seconds reread = 2 * day;
/// Older gaps are past any retention, and are asked for only by name.
constexpr Seconds oldest_gap = 93 * day;
constexpr Seconds batch = 7 * day;

/// What went wrong beside a batch's data is stored with it, so that its time does not pass for sound.
void add_doubts(const Notes& notes, std::vector<Cluster>& clusters) {
  for (Cluster& cluster : clusters)
    cluster.topics.notes(has_history(cluster) ? Topic::history : Topic::holdings).add(notes);
}

/// A piece that is about some time leaves a gap there if it fails. One about no time, such as the names of the
/// projects, bears on all of the batch.
Notes notes_on_whole(std::span<const Input> inputs) {
  Notes notes;
  for (const Input& input : inputs) {
    if (input.live->asked == Interval()) notes.add(input.live->notes);
  }
  return notes;
}

/// Holders without their own times cannot be made into history. Nodes that came with them are still worth keeping.
void refuse_undated_holders(const Cluster& cluster, Notes& notes) {
  if (has_history(cluster) || cluster.gives_sightings || !cluster.topics.has(Topic::holdings)) return;
  const std::string& command = cluster.topics.command(Topic::history);
  const std::string why = fmt::format("{}: a list of what runs now is not history{}", cluster.name.str(),
                                      command.empty() ? "" : fmt::format("; give the output of \"{}\"", command));
  if (cluster.snapshot.nodes.empty()) fail("{}", why);
  notes.warn({"holders-not-collected", cluster.name}, "{}; only its nodes are collected", why);
}

/// A slip in CLUSTER=PATH would stay in the ledger as a cluster of its own.
void warn_of_near_names(const Cluster& cluster, std::map<Platform, std::set<std::string>> stored,
                        const ReadOptions& options, Notes& notes) {
  const auto configured = options.known_clusters.find(cluster.platform);
  const std::set<std::string>& names = stored[cluster.platform];
  const std::string& name = cluster.name.str();
  if (names.contains(name) || (configured != options.known_clusters.end() && configured->second.contains(name))) return;
  if (const auto near = nearest(name, {names.begin(), names.end()})) {
    notes.warn({"cluster-may-be-renamed", name},
               "the cluster '{0}' is new to the ledger, which has '{1}'; if they are one, list {0} in its source's "
               "former_names",
               name, *near);
  }
}

}  // namespace

Collector::Collector(Ledger& ledger, const Terms& terms, std::span<const Reader> readers, ReadOptions options)
    : ledger_(ledger), terms_(terms), readers_(readers), options_(std::move(options)) {
  options_.for_ledger = true;
}

void Collector::store(const std::vector<Cluster>& clusters, Notes& notes, bool from_unnamed_source) {
  const std::scoped_lock lock(mutex_);
  Transaction transaction(ledger_, Transaction::Kind::write);
  if (clusters.size() == 1 && (from_unnamed_source || has_only_idle_time(ledger_, clusters.front().platform)))
    adopt_name(ledger_, clusters.front());
  const auto earlier_names = cluster_names(ledger_, terms_);
  for (const Cluster& cluster : clusters) store_history(ledger_, cluster, terms_, options_.now);
  // Reading it back refuses what another of the ledger's clusters has already.
  const auto names = cluster_names(ledger_, terms_);
  for (const Cluster& cluster : clusters) {
    if (names.at(cluster.platform).size() == 1) continue;
    load_history(ledger_,
                 has_history(cluster) ? cluster.history.coverage.extent() : Interval{options_.now - hour, options_.now},
                 terms_);
  }
  transaction.commit();
  for (const Cluster& cluster : clusters) {
    warn_of_near_names(cluster, earlier_names, options_, notes);
    notes.add(cluster.topics.notes(has_history(cluster) ? Topic::history : Topic::holdings));
    Collected& total = collected_.try_emplace(cluster.name, Collected{cluster.name, cluster.platform}).first->second;
    total.covered.add(cluster.history.coverage);
    total.records += std::ssize(has_history(cluster) ? cluster.history.usage : cluster.sightings);
  }
}

void Collector::collect_files(std::span<const Input> inputs, Notes& notes) {
  Notes own;
  std::vector<Cluster> clusters = read(inputs, own);
  notes.add(own);
  add_doubts(own, clusters);
  for (const Cluster& cluster : clusters) refuse_undated_holders(cluster, notes);
  if (std::ranges::any_of(clusters, [](const Cluster& cluster) { return !cluster.snapshot.allocations.empty(); }))
    notes.warn(
        {"allocations-not-collected"},
        "allocations are not collected; for their names and payers, give the file as 'coldfront' in the configuration");
  std::erase_if(clusters, [](const Cluster& cluster) {
    return !has_history(cluster) && !cluster.gives_sightings && cluster.snapshot.nodes.empty() &&
           cluster.history.nodes.empty() && cluster.history.readings.empty();
  });
  if (clusters.empty()) fail("there is nothing to collect in the input: no history, readings, pods or nodes");
  store(clusters, notes);
}

std::vector<Cluster> Collector::read(std::span<const Input> inputs, Notes& notes) {
  ReadOptions options = options_;
  {
    const std::scoped_lock lock(mutex_);
    for (auto& [platform, names] : cluster_names(ledger_, terms_)) options.known_clusters[platform].merge(names);
  }
  return read_inputs(inputs, readers_, options, notes);
}

IntervalSet Collector::due(const Source& source, const std::vector<Coverage>& known) const {
  const Instant now = options_.now;
  const auto is_its = [&](const Coverage& coverage) {
    return coverage.platform == source.platform && (source.name.empty() || coverage.cluster == source.name);
  };
  const auto found = std::ranges::find_if(known, is_its);
  const IntervalSet covered = std::ranges::count_if(known, is_its) == 1 ? found->sure : IntervalSet();
  const Instant last_month = terms_.zone.month_of(terms_.zone.month_of(now).start - 1).start;
  const Instant first = source.lifetime.start != distant_past ? source.lifetime.start : last_month;
  if (covered.empty()) return IntervalSet({first, now});
  IntervalSet time =
      IntervalSet({std::max(std::min(first, covered.extent().start), now - oldest_gap), now}).without(covered);
  time.add({std::min(covered.extent().end, now) - reread, now});
  return time;
}

/// The newest time first, so that an old gap that cannot be had never holds up today.
std::optional<std::set<Symbol>> Collector::collect_history(const Source& source, IntervalSet due, Notes& notes) {
  std::optional<std::set<Symbol>> names;
  while (!due.empty()) {
    const Interval last = due.intervals().back();
    const Interval window = last.clip({.start = {(last.end.epoch - 1) / batch * batch}});
    Notes own;
    const Question question{{Topic::history, Topic::readings}, window, last};
    const std::vector<Input> inputs = live_inputs({&source, 1}, question, readers_, own);
    if (inputs.empty() && !own.is_incomplete()) break;
    const bool is_first = !names;
    if (is_first) names.emplace();
    std::vector<Cluster> clusters = read(inputs, own);
    std::erase_if(clusters,
                  [](const Cluster& cluster) { return !has_history(cluster) && cluster.history.readings.empty(); });
    notes.add(own);
    if (is_first && clusters.empty() && own.is_incomplete()) break;  // It is down.
    add_doubts(notes_on_whole(inputs), clusters);
    store(clusters, notes, source.name.empty());
    const Seconds before = due.overlap({});
    due = due.without(IntervalSet(window));
    for (const Cluster& cluster : clusters) {
      due = due.without(cluster.history.coverage);  // Some sources give the whole period at once.
      names->insert(cluster.name);
    }
    const std::scoped_lock lock(mutex_);
    done_ = std::min(all_, done_ + before - due.overlap({}));
    if (progress) progress(done_, all_);
  }
  return names;
}

void Collector::collect_source(const Source& source, const IntervalSet& due, bool settles, Notes& notes) {
  if (const auto names = collect_history(source, due, notes)) {
    // A run that is no longer listed has been given an end further back; it is still listed at its start.
    IntervalSet starts;
    for (const Symbol name : settles ? *names : std::set<Symbol>()) {
      const std::scoped_lock lock(mutex_);
      for (const Instant start : stale_starts(ledger_, terms_, name, source.platform))
        starts.add(Interval{start - hour, start + hour}.clip(source.lifetime).clip({.end = options_.now}));
    }
    collect_history(source, starts.without(due), notes);
    return;
  }
  if (source.prometheus || !source.lifetime.contains(options_.now)) return;

  Notes own;
  std::vector<Cluster> clusters =
      read(live_inputs({&source, 1}, {.topics = {Topic::nodes, Topic::holdings}}, readers_, own), own);
  add_doubts(own, clusters);
  notes.add(own);
  store(clusters, notes);
}

void Collector::collect_sources(std::span<const Source> sources, std::optional<Interval> period, Notes& notes) {
  const std::vector<Coverage> known = load_coverage(ledger_, terms_);
  std::vector<IntervalSet> times;
  for (const Source& source : sources) {
    const IntervalSet wanted = period ? IntervalSet(*period) : due(source, known);
    times.push_back(wanted.intersection(IntervalSet(source.lifetime.clip({.end = options_.now}))));
    all_ += times.back().overlap({});
  }
  std::vector<Notes> own(sources.size());
  parallel_for(sources.size(), static_cast<unsigned>(sources.size()),
               [&](std::size_t index) { collect_source(sources[index], times[index], !period, own[index]); });
  for (const Notes& each : own) notes.add(each);
}

std::vector<Collected> Collector::collected() const {
  std::vector<Collected> all;
  all.reserve(collected_.size());
  for (const auto& [name, total] : collected_) all.push_back(total);
  return all;
}

}  // namespace gpuacct
