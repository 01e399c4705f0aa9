#include "gpuacct/collect/collector.h"

#include <algorithm>
#include <utility>

#include "gpuacct/base/error.h"
#include "gpuacct/base/parallel.h"
#include "gpuacct/base/text.h"
#include "gpuacct/model/twins.h"
#include "gpuacct/readers/read.h"

namespace gpuacct {
namespace {

/// Accounting records and samples can arrive late.
constexpr Seconds reread = 2 * day;
/// Older gaps are past any server's retention, and are asked for only if the operator names that period.
constexpr Seconds oldest_gap = 93 * day;
constexpr Seconds longest_batch = 7 * day;

bool has_snapshot(const ClusterInput& input) { return input.batch.has(Observation::Kind::snapshot); }

/// Marks the batch as doubtful if something failed while it was collected, so that its time does not count as complete.
void add_doubts(const Notes& failures, ClusterInput& input, Notes& notes) {
  const Cluster& cluster = input.cluster;
  Notes own = cluster.topics.notes(has_history(cluster) ? Topic::history : Topic::holdings);
  for (const Output& output : input.batch.outputs) {
    if (!output.observation.doubt.empty())
      own.incomplete({"partial-snapshot", cluster.name}, "{}", output.observation.doubt);
  }
  own.add(failures);
  notes.add(own);
  for (Output& output : input.batch.outputs) {
    if (output.observation.gives_usage()) output.observation.doubt = own.why_incomplete();
  }
}

/// The failures that affect the whole batch, such as that of the list of projects. A failure for some time only leaves
/// a gap there.
Notes notes_on_whole(std::span<const Input> inputs) {
  Notes notes;
  for (const Input& input : inputs) {
    if (input.live->asked == Interval()) notes.add(input.live->notes);
  }
  return notes;
}

/// Holders without start times cannot become history, so they are refused. Nodes that came with them are still
/// collected.
void refuse_undated_holders(const ClusterInput& input, Notes& notes) {
  const Cluster& cluster = input.cluster;
  if (has_history(cluster) || has_snapshot(input) || !cluster.topics.has(Topic::holdings)) return;
  const std::string& command = cluster.topics.command(Topic::history);
  const std::string why = fmt::format("{}: a list of what runs now is not history{}", cluster.name.str(),
                                      command.empty() ? "" : fmt::format("; give the output of \"{}\"", command));
  if (cluster.snapshot.nodes.empty()) fail("{}", why);
  notes.warn({"holders-not-collected", cluster.name}, "{}; only its nodes are collected", why);
}

/// A typo in CLUSTER=PATH would stay in the ledger as a cluster of its own.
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

void tell_of(const Batches::Added& added, Symbol cluster, const std::string& origin, Notes& notes) {
  for (const Doubt& doubt : added.contradictions) notes.incomplete({doubt.code, cluster}, "{}", doubt.text);
  if (added.id == 0 || !added.brings_back) return;
  notes.warn({"retracted-batch-again", cluster}, "{}: this was retracted as batch {}, and counts again as batch {}",
             origin, *added.brings_back, added.id);
}

}  // namespace

Collector::Collector(Ledger& ledger, const Terms& terms, std::span<const Reader> readers, ReadOptions options)
    : ledger_(ledger), terms_(terms), readers_(readers), options_(std::move(options)) {
  options_.wants_history = true;
}

Batches& Collector::batches() {
  if (batches_) {
    batches_->catch_up();
  } else {
    batches_ = std::make_unique<Batches>(ledger_, terms_.renamed);
  }
  return *batches_;
}

/// A source without a name is stored under its platform's name until its data shows a cluster name. Returns the cluster
/// that was stored that way, if the ledger has no other of the platform.
std::optional<ClusterKey> Collector::unnamed_self(const Cluster& cluster, bool from_unnamed_source) {
  const ClusterKey unnamed{Symbol(to_string(cluster.platform)), cluster.platform};
  const bool is_only = cluster_names(batches())[cluster.platform] == std::set{unnamed.name.str()};
  if (!is_only || cluster.name == unnamed.name) return std::nullopt;
  return from_unnamed_source || !batches().has_records(unnamed) ? std::optional(unnamed) : std::nullopt;
}

void Collector::store(std::vector<ClusterInput> inputs, const Notes& failures, Notes& notes, bool from_unnamed_source) {
  std::vector<Cluster> clusters;
  for (ClusterInput& input : inputs) {
    if (!input.batch.unfit.empty()) fail("{}", input.batch.unfit);
    add_doubts(failures, input, notes);
    clusters.push_back(std::move(input.cluster));
  }
  refuse_twins(clusters);

  const std::scoped_lock lock(mutex_);
  Transaction transaction(ledger_, Transaction::Kind::write);
  const auto former = inputs.size() == 1 ? unnamed_self(clusters.front(), from_unnamed_source) : std::nullopt;
  const auto earlier_names = cluster_names(batches());
  // If the transaction is rolled back, the cached batches would have rows that the ledger lacks, so they are dropped.
  std::unique_ptr<Batches> changing = std::move(batches_);
  Interval time = no_time;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    Batch& batch = inputs[index].batch;
    const Cluster& cluster = clusters[index];
    Collected& total = collected_.try_emplace(cluster.name, Collected{cluster.name, cluster.platform}).first->second;
    Interval own = has_snapshot(inputs[index]) ? Interval{options_.now - hour, options_.now} : no_time;
    for (const auto& [observation, records] : batch.outputs) {
      total.records += std::ssize(records.runs);
      if (!observation.gives_usage() || observation.kind == Observation::Kind::snapshot) continue;
      total.covered.add(observation.covers);
      if (!observation.covers.empty()) own.widen(observation.covers.extent());
    }
    if (batch.outputs.empty()) continue;
    const std::string origin = batch.origin;
    const Batches::Added added = changing->add(std::move(batch), options_.now, former);
    tell_of(added, cluster.name, origin, notes);
    if (added.id != 0) ++total.batches;
    if (!former) warn_of_near_names(cluster, earlier_names, options_, notes);
    if (cluster_names(*changing)[cluster.platform].size() > 1) time.widen(own);
  }
  // Reading the batch back throws if another of the ledger's clusters already has the same data.
  if (!time.empty()) load_history(*changing, time, rules());
  transaction.commit();
  batches_ = std::move(changing);
}

void Collector::collect_files(std::span<const Input> inputs, Notes& notes) {
  Notes own;
  std::vector<ClusterInput> clusters = read(inputs, own);
  notes.add(own);
  for (const ClusterInput& input : clusters) refuse_undated_holders(input, notes);
  const auto has_allocations = [](const ClusterInput& input) { return !input.cluster.snapshot.allocations.empty(); };
  if (std::ranges::any_of(clusters, has_allocations))
    notes.warn(
        {"allocations-not-collected"},
        "allocations are not collected; for their names and payers, give the file as 'coldfront' in the configuration");
  std::erase_if(clusters,
                [](const ClusterInput& input) { return !has_history(input.cluster) && input.batch.outputs.empty(); });
  if (clusters.empty()) fail("there is nothing to collect in the input: no history, readings, pods or nodes");
  store(std::move(clusters), own, notes);
}

std::vector<ClusterInput> Collector::read(std::span<const Input> inputs, Notes& notes, bool beside_samples) {
  ReadOptions options = options_;
  options.beside_samples = beside_samples;
  {
    const std::scoped_lock lock(mutex_);
    const Transaction one_state(ledger_, Transaction::Kind::read);
    for (auto& [platform, names] : cluster_names(batches())) options.known_clusters[platform].merge(names);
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
    const Interval window = last.clip({.start = {(last.end.epoch - 1) / longest_batch * longest_batch}});
    Notes own;
    const Question question{{Topic::history, Topic::readings}, window, last};
    const std::vector<Input> inputs = live_inputs({&source, 1}, question, readers_, own);
    if (inputs.empty() && !own.is_incomplete()) break;
    const bool is_first = !names;
    if (is_first) names.emplace();
    std::vector<ClusterInput> clusters = read(inputs, own);
    std::erase_if(clusters, [](const ClusterInput& input) {
      return !has_history(input.cluster) && !input.batch.has(Observation::Kind::readings);
    });
    notes.add(own);
    if (is_first && clusters.empty() && own.is_incomplete()) break;  // The source is down.
    const Seconds before = due.overlap({});
    due = due.without(IntervalSet(window));
    for (const auto& [cluster, batch] : clusters) {
      // Some sources give the whole period at once.
      for (const Output& output : batch.outputs) due = due.without(output.observation.covers);
      names->insert(cluster.name);
    }
    store(std::move(clusters), notes_on_whole(inputs), notes, source.name.empty());
    const std::scoped_lock lock(mutex_);
    done_ = std::min(all_, done_ + before - due.overlap({}));
    if (progress) progress(done_, all_);
  }
  return names;
}

/// The starts of the runs that the source no longer lists, having backdated their ends. It still lists them there.
IntervalSet Collector::starts_of_lost_runs(ClusterKey cluster) {
  const Traits& traits = traits_of(cluster.platform);
  if (!traits.has_accounting && !traits.bills_gpus_alone) return {};
  const std::scoped_lock lock(mutex_);
  const Transaction one_state(ledger_, Transaction::Kind::read);
  const IntervalSet recent({options_.now - oldest_gap, options_.now});
  IntervalSet starts;
  for (const OpenQuestion& question : reconcile(batches().read(cluster, recent, rules()), rules()).questions) {
    if (question.kind == OpenQuestion::Kind::end && recent.overlap(question.when) > 0)
      starts.add({question.when.start - hour, question.when.start + hour});
  }
  return starts;
}

/// Many sites let the collector ask only their Prometheus, so a failure here is silent. If snapshots are needed, the
/// invoice says so.
void Collector::collect_beside_samples(const Source& source, const std::set<Symbol>& names, Notes& notes) {
  if (!source.prometheus || source.only_metrics || !source.lifetime.contains(options_.now)) return;
  // With several clusters, it is not known which one the client would ask.
  if (source.name.empty() && names.size() != 1) return;
  Source named = source;
  if (named.name.empty()) named.name = *names.begin();
  Notes own;
  std::vector<ClusterInput> clusters =
      read(live_inputs({&named, 1}, {.topics = {Topic::nodes, Topic::holdings}}, readers_, own), own, true);
  if (!own.is_incomplete()) store(std::move(clusters), own, notes);
}

void Collector::collect_source(const Source& source, const IntervalSet& due, bool settles, Notes& notes) {
  if (const auto names = collect_history(source, due, notes)) {
    IntervalSet starts;
    for (const Symbol name : settles ? *names : std::set<Symbol>())
      starts.add(starts_of_lost_runs({name, source.platform}));
    starts = starts.intersection(IntervalSet(source.lifetime.clip({.end = options_.now})));
    collect_history(source, starts.without(due), notes);
    if (settles) collect_beside_samples(source, *names, notes);
    return;
  }
  if (source.prometheus || !source.lifetime.contains(options_.now)) return;

  Notes own;
  std::vector<ClusterInput> clusters =
      read(live_inputs({&source, 1}, {.topics = {Topic::nodes, Topic::holdings}}, readers_, own), own);
  notes.add(own);
  store(std::move(clusters), own, notes);
}

void Collector::collect_sources(std::span<const Source> sources, std::optional<Interval> period, Notes& notes) {
  if (sources.empty()) return;
  const std::vector<Coverage> known = [&] {
    const Transaction one_state(ledger_, Transaction::Kind::read);
    return load_coverage(batches(), rules());
  }();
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
