#include "app/feed.h"

#include <algorithm>
#include <set>

#include "app/inputs.h"

namespace gpuacct::cmd {
namespace {

using namespace std::chrono_literals;
using State = SourceHealth::State;

/// Finding what is idle takes a day of readings, which is too much to ask for in every round.
constexpr auto idle_interval = 15min;
/// The time limit for a source's first answer, when its usual time is not known yet. Each command also has its own.
constexpr auto longest_first_reading = 5min;
constexpr auto least_patience = 5s;

template <typename Result>
bool has_arrived(const std::future<Result>& pending) {
  return pending.valid() && pending.wait_for(0s) == std::future_status::ready;
}

/// The time and path of the oldest file of nodes or workloads. Flavors and quotas are left out, as they may be saved
/// only once.
std::pair<Instant, std::string> oldest_file_of(Symbol cluster, const ExpectedFiles& expected, const Answer& answer) {
  std::pair<Instant, std::string> oldest{answer.at, ""};
  for (const std::string& path : expected.files_of_counts(cluster)) {
    if (answer.files.written.contains(path)) oldest = std::min(oldest, {answer.files.written.at(path), path});
  }
  return oldest;
}

bool has_workloads_without_nodes(const Cluster& cluster) {
  if (!cluster.topics.has(Topic::nodes)) return cluster.topics.has(Topic::holdings);
  const auto is_running = [](const Holding& holding) { return holding.state == Holding::State::running; };
  return cluster.snapshot.nodes.empty() && std::ranges::any_of(cluster.snapshot.holdings, is_running);
}

/// A cloud that rents out its cards has no nodes to list, and a lone host may have only readings.
bool should_have_nodes(const Cluster& cluster) {
  const auto traits = traits_of(cluster.platform);
  return !traits.is_rented && !traits.is_only_measured;
}

void add_health(SourceHealth health, Gathered& all) {
  const std::string who = health.name == files_source ? health.label() : "source " + health.name;
  if (health.state == State::old) {
    all.notes.warn({"stale-file", health.label()}, "{} is stale: {}", who, health.fault);
  } else if (!health.is_up()) {
    all.notes.incomplete({"source-failed", health.label()}, "{}{}", who == files_source ? "" : who + ": ",
                         health.fault);
  }
  all.health.push_back(std::move(health));
}

}  // namespace

void Feed::renew(const std::optional<Source>& source) {
  source_ = source;
  due_ = idle_due_ = {};
  is_outdated_ = asking_.valid();
}

void Feed::start(const Context& context) {
  const Clock::time_point now = Clock::now();
  is_behind_ = !asking_.valid() && now < due_;
  if (asking_.valid() || is_behind_) return;
  started_ = now;
  Context own = context;
  own.notes = {};
  if (!source_) {
    asking_ = std::async(std::launch::async, ask_files, std::move(own), paths_, std::ref(piped_));
    return;
  }
  if (!source_->prometheus) idle_ = {};
  if (limits_.finds_idle && source_->prometheus && !asking_idle_.valid() && now >= idle_due_) {
    idle_due_ = now + idle_interval;
    asking_idle_ = std::async(std::launch::async, ask_for_idle, own, *source_);
  }
  asking_ = std::async(std::launch::async, ask_source, std::move(own), *source_);
}

bool Feed::take(ExpectedFiles& expected, Filter filter) {
  const bool has_idle = has_arrived(asking_idle_);
  if (has_idle) idle_ = asking_idle_.get();
  if (!has_arrived(asking_)) return has_idle;
  Answer answer = asking_.get();
  has_tried_ = true;
  if (!std::exchange(is_outdated_, false)) due_ = Clock::now() + std::chrono::seconds(limits_.interval);
  fault_ = answer.fault;
  notes_ = std::move(answer.notes);
  partial_ = answer.partial;
  if (!fault_.empty()) return true;
  usual_ = Clock::now() - started_;
  source_ ? take_from_source(answer) : take_from_files(answer, expected, filter);
  return true;
}

void Feed::take_from_source(Answer& answer) {
  const auto has_holdings = [](const Cluster& cluster) { return cluster.topics.has(Topic::holdings); };
  const bool had_holdings =
      std::ranges::any_of(kept_, [&](const auto& kept) { return has_holdings(*kept.second.cluster); });
  if (had_holdings && std::ranges::none_of(answer.clusters, has_holdings)) {
    fault_ = "it no longer says who holds its GPUs";
    return;
  }
  kept_.clear();
  for (Cluster& cluster : answer.clusters) {
    const Symbol name = cluster.name;
    kept_[name] = {std::move(cluster), answer.at};
  }
}

void Feed::take_from_files(Answer& answer, ExpectedFiles& expected, Filter& filter) {
  std::map<Symbol, Kept> kept;
  for (const Symbol name : expected_clusters(expected)) {
    const std::string lack = expected.lack(name, answer.files);
    if (lack.empty()) continue;
    kept[name] = std::move(kept_[name]);
    kept[name].fault = lack;
  }
  for (Cluster& cluster : answer.clusters) {
    const Symbol name = cluster.name;
    if (kept.contains(name)) continue;
    if (const std::string why = why_partial(cluster); !why.empty()) {
      kept[name] = std::move(kept_[name]);
      kept[name].fault = why;
      continue;
    }
    if (filter.keeps_cluster(name)) expected.learn(name, answer.files);
    auto [at, file] = oldest_file_of(name, expected, answer);
    kept[name] = {std::move(cluster), at, std::move(file)};
  }
  kept_ = std::move(kept);
}

std::vector<Symbol> Feed::expected_clusters(const ExpectedFiles& expected) const {
  std::vector<Symbol> names = expected.clusters();
  std::erase_if(names, [&](Symbol name) { return !cluster_.empty() && name != cluster_; });
  return names;
}

bool Feed::has_nodes() const {
  return std::ranges::any_of(
      kept_, [](const auto& kept) { return kept.second.cluster && kept.second.cluster->topics.has(Topic::nodes); });
}

SourceHealth Feed::health() const {
  SourceHealth health{.name = source_ ? source_->label() : std::string(files_source), .partial = partial_};
  const Clock::duration waited = asking_.valid() ? Clock::now() - started_ : 0s;
  const auto patience = std::max<Clock::duration>(
      {least_patience, std::chrono::seconds(3 * limits_.interval), usual_ ? 3 * *usual_ : longest_first_reading});
  if (!fault_.empty()) {
    health.state = State::down;
    health.fault = fault_;
  } else if (waited > patience) {
    health.state = State::down;
    health.fault = "it has given no answer in " + describe_duration(patience / 1s);
  } else if (!has_tried_) {
    health.state = State::awaited;
    health.fault = "it has not answered yet";
  }
  return health;
}

SourceHealth Feed::health_of(Symbol cluster, SourceHealth whole, Instant now) const {
  SourceHealth health = std::move(whole);
  health.part = cluster;
  const auto found = kept_.find(cluster);
  if (found == kept_.end()) return health;
  const Kept& kept = found->second;
  if (kept.cluster) {
    health.answered = kept.at;
    health.clusters = {cluster};
  }
  if (!health.is_up()) return health;
  if (!kept.fault.empty()) {
    health.state = State::down;
    health.fault = kept.fault;
  } else if (limits_.stale_after > 0 && !kept.oldest_file.empty() && now - kept.at > limits_.stale_after) {
    health.state = State::old;
    health.fault = fmt::format("{} is from {}, which is over {} ago", kept.oldest_file, rfc3339(kept.at),
                               describe_duration(limits_.stale_after));
  }
  return health;
}

void Feed::add_rows(const Cluster& cluster, bool is_up, Gathered& all) const {
  Snapshot& snapshot = all.clusters.emplace_back(cluster).snapshot;
  if (!idle_.findings.empty()) {
    // The findings are older than the rows, and a workload may have ended since.
    std::set<std::string> owners;
    for (const Holding& holding : snapshot.holdings) owners.insert(holding.project.str() + "/" + owner_name(holding));
    for (const Finding& finding : idle_.findings) {
      if (owners.contains(finding.subject)) snapshot.findings.push_back(finding);
    }
  }
  if (!is_up) return;
  for (const Topic topic : {Topic::nodes, Topic::holdings}) {
    for (const Notes::Entry& note : cluster.topics.notes(topic).entries()) {
      // Looking at one namespace is a fair question for `inventory`, but these commands exist to say what is free.
      const bool is_partial = note.code == "one-namespace-only";
      all.notes.add(is_partial ? Notes::Level::incomplete : note.level, {note.code, note.subject}, note.text);
    }
  }
  if (has_workloads_without_nodes(cluster)) {
    all.notes.incomplete({"no-nodes", cluster.name},
                         "{}: the input has its workloads and not its nodes, so its cards are not counted",
                         cluster.name.str());
  } else if (!cluster.topics.has(Topic::nodes) && should_have_nodes(cluster) &&
             (!cluster_.empty() || cluster.topics.has(Topic::quotas) || cluster.topics.has(Topic::owners))) {
    all.notes.incomplete({"no-nodes", cluster.name},
                         "{}: none of its files lists its nodes, so its cards are not counted", cluster.name.str());
  }
}

void Feed::report(Instant now, const ExpectedFiles& expected, bool lacks_nodes, Filter filter, Gathered& all) const {
  SourceHealth whole = health();
  all.notes.add(notes_);
  all.notes.add(idle_.notes);
  if (source_) {
    for (const auto& [name, kept] : kept_) {
      whole.answered = kept.at;
      whole.clusters.push_back(name);
      add_rows(*kept.cluster, whole.is_up(), all);
    }
    return add_health(std::move(whole), all);
  }
  const bool has_own_fault = std::ranges::any_of(kept_, [](const auto& kept) { return !kept.second.fault.empty(); });
  if (lacks_nodes && whole.is_up() && !has_own_fault) {
    whole.state = State::down;
    whole.fault = "there are no nodes in it; give " + commands_for(Topic::nodes);
  }
  std::set<Symbol> names;
  for (const auto& [name, kept] : kept_) names.insert(name);
  if (!whole.is_up()) std::ranges::copy(expected_clusters(expected), std::inserter(names, names.end()));
  if (names.empty()) names.insert(cluster_);
  for (const Symbol name : names) {
    SourceHealth health = health_of(name, whole, now);
    if (!health.clusters.empty()) add_rows(*kept_.at(name).cluster, health.is_up(), all);
    // If the files cannot be read, their cluster is unknown, so --cluster must not hide the fault.
    const bool is_wanted = name.empty() || filter.keeps_cluster(name) || (!whole.is_up() && cluster_.empty());
    if (is_wanted) add_health(std::move(health), all);
  }
}

}  // namespace gpuacct::cmd
