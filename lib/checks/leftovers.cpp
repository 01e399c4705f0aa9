#include <algorithm>
#include <iterator>
#include <map>

#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "gpuacct/inventory/holders.h"
#include "waste.h"

namespace gpuacct {
namespace {

/// A project's workbenches, taken together.
struct Benches {
  std::size_t count = 0;
  bool all_stopped = true;
};

std::vector<std::string> reasons_for(const Holder& row, const Benches& benches, const CheckOptions& options) {
  std::vector<std::string> reasons;
  const Holding& holding = row.first();
  // The pod of a stopped workbench is about to end, so it is not a leftover.
  if (benches.count > 0 && benches.all_stopped && !is_workbench(holding.owner)) {
    reasons.push_back(benches.count == 1
                          ? "the project's only workbench is stopped"
                          : fmt::format("all {} of the project's workbenches are stopped", benches.count));
  }
  Instant expires = distant_future;
  for (const Holding* each : row.holdings) {
    if (each->state != Holding::State::terminating) expires = std::min(expires, each->owner.expires.value_or(expires));
  }
  if (expires <= options.now) reasons.push_back("it expired at " + rfc3339(expires));
  if (options.max_age && row.since && options.now - *row.since > *options.max_age) {
    reasons.push_back(fmt::format("it has held GPUs for {}, and the maximum is {}",
                                  describe_duration(options.now - *row.since), describe_duration(*options.max_age)));
  }
  return reasons;
}

/// One finding for all of an owner's rows, since stopping the owner frees them all.
Finding make_finding(const std::vector<const Holder*>& rows, const std::vector<std::string>& reasons,
                     const Holding& holding, const std::string& currency) {
  std::map<std::optional<Product>, std::optional<Fraction>> held;
  std::vector<std::string> hosts;
  std::optional<Fraction> cost = Fraction();
  for (const Holder* row : rows) {
    add_known(held.try_emplace(row->gpu.product, Fraction()).first->second, row->gpus);
    std::ranges::move(expand_hostlist(row->nodes.str()), std::back_inserter(hosts));
    add_known(cost, row->cost_per_day);
  }
  std::vector<std::string> parts;
  parts.reserve(held.size());
  for (const auto& [product, gpus] : held) parts.push_back(describe_gpus(product, gpus));
  const Stop& stop = holding.owner.stop;
  return {.check = Symbol("leftover"),
          .subject = holding.project.str() + "/" + owner_name(holding),
          .message = fmt::format("{} holds {}{}{}: {}", describe_owner(holding), join(parts, " and "),
                                 hosts.empty() ? "" : " on " + describe_hosts(hosts),
                                 cost ? fmt::format(" at {} {} a day", cost->decimal(2, 2), currency) : "",
                                 join(reasons, "; ")),
          .fix = stop.command.empty() ? stop.caveat : stop.command,
          .project = holding.project,
          .nodes = Symbol(compress_hostlist(hosts)),
          .holding = holding.id};
}

/// A VM that is switched off does no work, and nobody else can have its GPUs.
std::optional<Finding> stopped_vm(const std::vector<const Holder*>& rows, const CheckOptions& options,
                                  const std::string& currency) {
  const Holding& holding = rows.front()->first();
  if (holding.state != Holding::State::stopped || !is_vm(holding.owner)) return std::nullopt;
  const std::optional<Instant> since = holding.stopped_since;
  if (since && options.now - *since <= options.max_stopped) return std::nullopt;
  const std::string reason =
      since ? fmt::format("it has been {} for {}", holding.reason, describe_duration(options.now - *since))
            : fmt::format("it is {}, and the input does not say since when", holding.reason);
  Finding finding = make_finding(rows, {reason}, holding, currency);
  finding.check = Symbol("vm-stopped");
  if (!since) {
    finding.severity = Severity::info;
    finding.holding.clear();
  }
  return finding;
}

void add_cluster(const Cluster& cluster, const Terms& terms, const CheckOptions& options, Filter& filter,
                 std::vector<ClusterFinding>& findings) {
  std::map<Symbol, Benches> benches;
  for (const Workbench& bench : cluster.snapshot.workbenches) {
    Benches& all = benches[bench.project];
    ++all.count;
    all.all_stopped = all.all_stopped && bench.state == Workbench::State::stopped;
  }
  Filter everything;
  Notes unused;
  const std::vector<Holder> holders = list_holders({&cluster, 1}, terms, options.now, everything, unused);
  const OwnerIndex index(cluster);
  std::map<OwnerKey, std::vector<const Holder*>> owners;
  for (const Holder& row : holders) {
    if (filter.keeps_project(row.first().project) && !index.holdings_of_owner(row.first()).is_kept)
      owners[OwnerKey(row.first())].push_back(&row);
  }
  for (const auto& [key, rows] : owners) {
    const auto is_asked_for = [&](const Holder* row) {
      return filter.keeps_nodes(row->nodes) && filter.keeps_product(row->gpu.product);
    };
    if (auto stopped = stopped_vm(rows, options, terms.currency); stopped && std::ranges::any_of(rows, is_asked_for))
      findings.push_back({&cluster, std::move(*stopped)});
    for (const Holder* row : rows) {
      const auto stays = std::ranges::find_if(
          row->holdings, [](const Holding* holding) { return holding->state != Holding::State::terminating; });
      const std::vector<std::string> reasons = reasons_for(*row, benches[key.project], options);
      if (stays == row->holdings.end() || reasons.empty()) continue;
      if (!is_asked_for(row)) continue;
      findings.push_back({&cluster, make_finding(rows, reasons, **stays, terms.currency)});
      break;
    }
  }
}

}  // namespace

std::vector<ClusterFinding> find_leftovers(std::span<const Cluster> clusters, const Terms& terms,
                                           const CheckOptions& options, Filter& filter, Notes& notes) {
  std::vector<ClusterFinding> findings;
  for (const Cluster& cluster : clusters) {
    add_cluster(cluster, terms, options, filter, findings);
    const std::string& command = cluster.topics.command(Topic::owners);
    if (!cluster.snapshot.holdings.empty() && !cluster.topics.has(Topic::owners) && !command.empty()) {
      notes.note({"no-owners", cluster.name},
                 "{}: without the workbenches, what they left behind cannot be found; add '{}'", cluster.name.str(),
                 command);
    }
    const auto undated =
        std::ranges::count_if(cluster.snapshot.holdings, [](const Holding& holding) { return !holding.since; });
    if (options.max_age && undated > 0) {
      notes.warn({"no-start-time", cluster.name},
                 "{}: the maximum age is not applied to {} whose start the input does not give", cluster.name.str(),
                 counted(static_cast<std::size_t>(undated), "workload"));
    }
  }
  return findings;
}

}  // namespace gpuacct
