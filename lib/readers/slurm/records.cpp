#include "records.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <tuple>

#include "clock.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "gpuacct/readers/marks.h"
#include "listing_time.h"
#include "runaways.h"
#include "unaccounted.h"

namespace gpuacct::slurm {
namespace {

Fraction gpus_held(const Node& node) { return node.held ? units_without_overlays(*node.held) : 0; }

template <typename Item>
void append(std::vector<Item>& all, std::vector<Item>& more) {
  all.insert(all.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
  more = std::vector<Item>();
}

}  // namespace

void Records::add_node(NodeRecord record) {
  topics.mark(Topic::nodes);
  const auto [entry, is_new] = nodes_.try_emplace(record.node.name, record);
  if (is_new) return;
  NodeRecord& kept = entry->second;
  const bool dated = kept.updated && record.updated && kept.updated != record.updated;
  const bool use_differs = kept.node.held && record.node.held && gpus_held(kept.node) != gpus_held(record.node);
  // A live source is asked for its nodes twice, just to see which of them change.
  const bool is_second_look = kept.is_live && record.is_live;
  const bool in_flux =
      kept.node.in_flux || record.node.in_flux || (is_second_look && kept.node.held != record.node.held);
  if (!dated && !is_second_look && !kept.node.pools.empty() &&
      (use_differs || kept.node.available != record.node.available))
    disputed_.push_back(kept.node.name.str());
  // The newer, else the more exact, else the one that promises less.
  const auto rank = [&](const NodeRecord& r) {
    return std::tuple(dated ? r.updated : std::nullopt, r.detail, !r.node.available, gpus_held(r.node), r.node.state,
                      r.node.reason, r.node.pools, r.node.held);
  };
  if (rank(record) > rank(kept)) std::swap(record, kept);
  if (!dated) append(kept.node.partitions, record.node.partitions);
  if (!kept.carrier) kept.carrier = record.carrier;
  if (!dated && !kept.node.room.cpus && record.node.room.cpus) {
    kept.node.room = record.node.room;
    kept.node.labels = record.node.labels;
  }
  if (!kept.gpus_tracked) {
    kept.gpus_tracked = record.gpus_tracked;
    kept.untracked_shares = record.untracked_shares;
  }
  if (!dated) kept.node.in_flux = in_flux;
}

void Records::add_unnamed_nodes(std::vector<Node> nodes) {
  if (!nodes.empty()) topics.mark(Topic::nodes);
  if (nodes.size() > unnamed_.size()) unnamed_ = std::move(nodes);
}

void Records::add_job(JobRecord record) {
  const auto [entry, is_new] = jobs_.try_emplace(record.holding.id, record);
  // A job goes from waiting to running to ended, so the copy that is further along is the newer.
  const auto rank = [](const JobRecord& r) {
    return std::tuple(r.ended, r.running, !r.holding.placements.empty(), r.detail, r.qos, r.since);
  };
  if (!is_new && rank(record) > rank(entry->second)) entry->second = std::move(record);
}

void Records::absorb(Draft& other) {
  auto& more = dynamic_cast<Records&>(other);
  for (auto& [name, record] : more.nodes_) add_node(std::move(record));
  add_unnamed_nodes(std::move(more.unnamed_));
  for (auto& [id, record] : more.jobs_) add_job(std::move(record));
  append(disputed_, more.disputed_);
  append(strangers, more.strangers);
  accounting.absorb(more.accounting);
  limits.absorb(more.limits);
}

void Records::date_jobs(Cluster& cluster, const ReadOptions& options) {
  Clock clock(options.zone());
  Notes& notes = cluster.topics.notes(Topic::owners);
  for (auto& [id, record] : jobs_) {
    if (record.holding.placements.empty()) continue;
    try {
      if (const auto readings = clock.read(record.since)) record.holding.since = readings->later;
      if (const auto readings = clock.read(record.deadline)) record.holding.until = readings->later;
    } catch (const Error&) {
      // Counting does not need the time, so this does not refuse the input.
      notes.warn({"unreadable-times", cluster.name},
                 "{}: the times of some jobs cannot be read; run the command with SLURM_TIME_FORMAT=%s",
                 cluster.name.str());
    }
  }
  if (clock.used_zone()) options.note_assumed_zone(cluster.name.str() + ": the jobs'", notes);
}

void Records::finish_limits(Cluster& cluster) {
  if (!topics.has(Topic::quotas)) return;
  std::vector<JobLoad> loads;
  for (auto& [id, record] : jobs_) {
    if (record.ended) continue;
    Holding& job = record.holding;
    loads.push_back({.bearer = {record.qos.value_or(Symbol()), job.project, job.user, job.partition},
                     .tres = record.tres,
                     .running = record.running,
                     .hides_qos = !record.qos,
                     .holding = job.placements.empty() ? nullptr : &job});
  }
  limits.finish(loads, topics.has(Topic::holdings), cluster);
}

/// The jobs give the use of the nodes that do not give their own.
void Records::hold_jobs(Cluster& cluster) {
  std::map<Symbol, std::vector<Claim>> held;
  std::set<Symbol> unsure;
  for (auto& [name, record] : nodes_) record.node.states_its_use = record.node.held.has_value();
  for (auto& [id, record] : jobs_) {
    report_expiry(record.holding, "gpuacct/expires", record.unreadable_expiry, cluster.snapshot.findings);
    if (record.waits()) {
      if (!record.holding.placements.empty()) cluster.snapshot.waiting.push_back(std::move(record.holding));
      continue;
    }
    for (const Placement& placement : record.holding.placements) {
      const std::vector<std::string> hosts = expand_hostlist(placement.nodes.str());
      if (hosts.size() == 1) std::ranges::copy(placement.claims, std::back_inserter(held[Symbol(hosts.front())]));
      if (hosts.empty()) unsure.insert(Symbol());
      for (const std::string& host : hosts.size() > 1 ? hosts : std::vector<std::string>()) unsure.emplace(host);
    }
    if (!record.holding.placements.empty()) cluster.snapshot.holdings.push_back(std::move(record.holding));
  }
  if (!topics.has(Topic::holdings) || unsure.contains(Symbol())) return;
  for (auto& [name, record] : nodes_) {
    if (unsure.contains(name) || (record.node.held && !(record.shares_estimated && held.contains(name)))) continue;
    // Where GPUs are not tracked, a job that shows none may still hold some.
    if (record.gpus_tracked == false && cluster.snapshot.holdings.empty()) continue;
    record.node.held = held[name];
    record.node.states_its_use = false;
    record.shares_estimated = false;
  }
}

void Records::finish_nodes(Cluster& cluster) {
  std::vector<std::string> estimated;
  std::vector<std::string> notional;
  std::vector<std::string> stateless;
  std::vector<std::string> garbled;
  for (auto& [name, record] : nodes_) {
    if (record.shares_estimated) estimated.push_back(name.str());
    if (record.notional && !record.node.pools.empty()) notional.push_back(name.str());
    if (record.node.available && !record.node.pools.empty() && !is_state(record.node.state.str()))
      (record.node.state.empty() ? stateless : garbled).push_back(name.str());
    std::vector<Symbol>& partitions = record.node.partitions;
    std::ranges::sort(partitions);
    partitions.erase(std::unique(partitions.begin(), partitions.end()), partitions.end());
    cluster.snapshot.nodes.push_back(record.node);
  }
  Notes& notes = cluster.topics.notes(Topic::nodes);
  const auto report = [&](const std::vector<std::string>& hosts, Notes::Level level, std::string_view code,
                          std::string_view what) {
    if (!hosts.empty())
      notes.add(level, {code, cluster.name},
                fmt::format("{}: {}: {}", cluster.name.str(), describe_hosts(hosts), what));
  };
  report(estimated, Notes::Level::note, "shares-estimated",
         "a GPU with any shard or MPS in use counts as wholly allocated; 'scontrol -a -d show node' gives the exact "
         "share");
  report(notional, Notes::Level::note, "nodes-may-not-exist",
         "future and powered-off cloud nodes may not exist yet, so their GPUs count as unavailable");
  report(stateless, Notes::Level::warning, "unknown-node-state",
         "the state is missing, so unused GPUs count as free; 'scontrol -a -d show node' gives it");
  report(
      garbled, Notes::Level::incomplete, "unknown-node-state",
      "the state is cut or unknown, so GPUs that count as free may not be; 'scontrol -a -d show node' gives it whole");
  report(disputed_, Notes::Level::incomplete, "inputs-differ",
         "two inputs differ, and neither says when it was made; give only the newer");
  if (!nodes_.empty() || unnamed_.empty()) return;
  cluster.snapshot.nodes = std::move(unnamed_);
  notes.note({"unnamed-nodes", cluster.name},
             "{}: the input counts nodes without naming them, so the hostname table cannot apply", cluster.name.str());
}

void Records::pass_on_strangers(Cluster& cluster) {
  for (const auto& [name, record] : nodes_) {
    for (const Witness& stranger : record.strangers) strangers.emplace_back(stranger).nodes = name;
    if (record.carrier) strangers.push_back(*record.carrier);
  }
  for (auto& [id, record] : jobs_) append(strangers, record.strangers);
  std::ranges::sort(strangers);
  std::ranges::unique_copy(strangers, std::back_inserter(cluster.snapshot.witnesses));
}

/// False if the nodes have more GPUs in use than the jobs hold, as when a user may see only their own.
bool Records::lists_every_job() const {
  Fraction unexplained;
  for (const auto& [name, record] : nodes_) unexplained += gpus_held(record.node);
  for (const auto& [id, record] : jobs_) {
    for (const Placement& placement : record.holding.placements) {
      if (record.running) unexplained -= units_without_overlays(placement.claims);
    }
  }
  return unexplained <= 0;
}

void Records::check_jobs_against_list(Cluster& cluster, const ReadOptions& options) {
  if (!topics.has(Topic::holdings)) return;
  const ListingTime time = time_of_listing(jobs_, options.zone());
  for (const Symbol name : time.nodes_in_flux) {
    if (const auto node = nodes_.find(name); node != nodes_.end()) node->second.node.in_flux = true;
  }
  if (!topics.has(Topic::history) || !lists_every_job()) return;
  const Interval period = options.stated_period.value_or(options.assumed_period.value_or(Interval()));
  report_runaways(find_runaways(accounting, jobs_, time, period), cluster.name.str(),
                  cluster.topics.notes(Topic::history));
}

void Records::finish_history(Cluster& cluster, Batch& batch, const ReadOptions& options) {
  std::vector<Witness> unseen =
      options.wants_history ? unaccounted(nodes_, accounting, options) : std::vector<Witness>();
  if (!unseen.empty())
    batch.add(Observation::Kind::witnesses, options.now, false).records.witnesses = std::move(unseen);
  accounting.add_totals(batch, options.now);
  if (!topics.has(Topic::history)) {
    if (topics.has(Topic::totals) && options.wants_history && options.assumed_period) {
      cluster.topics.notes(Topic::history)
          .warn({"totals-without-jobs", cluster.name},
                "{}: sreport speaks of this cluster and sacct does not, so nothing is checked against it; give both as "
                "CLUSTER=PATH",
                cluster.name.str());
    }
    return;
  }
  accounting.finish(cluster, batch, options);
  Notes& notes = cluster.topics.notes(Topic::history);
  const auto any_node = [&](bool tracked) {
    return std::ranges::any_of(nodes_, [&](const auto& entry) { return entry.second.gpus_tracked == tracked; });
  };
  if (any_node(false) || (accounting.has_jobs && !accounting.has_gpus && !any_node(true))) {
    notes.incomplete(
        {"gpus-not-in-tres", cluster.name},
        "{}: {}, so GPU time is unknown rather than 0; check that AccountingStorageTRES has gres/gpu{}",
        cluster.name.str(),
        any_node(false) ? "some nodes' GPUs are not in their CfgTRES" : "no job has a GPU in its AllocTRES",
        any_node(false) ? "" : ", or add the output of 'scontrol show node' to show that it has");
  }
}

void Records::finish(Cluster& cluster, Batch& batch, const ReadOptions& options) {
  date_jobs(cluster, options);
  pass_on_strangers(cluster);
  check_jobs_against_list(cluster, options);
  finish_limits(cluster);
  hold_jobs(cluster);
  finish_nodes(cluster);
  finish_history(cluster, batch, options);
}

}  // namespace gpuacct::slurm
