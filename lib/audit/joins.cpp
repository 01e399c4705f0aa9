#include "gpuacct/audit/joins.h"

#include <algorithm>
#include <unordered_set>

#include "lending.h"
#include "machines.h"

namespace gpuacct {
namespace {

/// A record, for the audit, that the machine is counted in another cluster.
Witness trace_of(Symbol node, Symbol project, const Cluster& counted_in) {
  return {.kind = Witness::Kind::counted_elsewhere,
          .subject = node,
          .source = counted_in.name,
          .project = project,
          .nodes = node};
}

void take_out_present(const Cluster& nodes_of, Cluster& cloud) {
  const audit::NodeMachines machines(nodes_of.snapshot.witnesses);
  if (machines.empty()) return;
  const std::unordered_set<Symbol> with_gpus = audit::nodes_with_gpus(nodes_of);
  std::unordered_set<Symbol> gone;
  std::erase_if(cloud.snapshot.holdings, [&](const Holding& vm) {
    const auto is_counted = [&](const Witness* witness) { return with_gpus.contains(witness->nodes); };
    if (std::ranges::none_of(machines.find(vm.project, vm.id, vm.uid), is_counted)) return false;
    const Symbol node = vm.placements.front().nodes;
    gone.insert(node);
    cloud.snapshot.witnesses.push_back(trace_of(node, vm.project, nodes_of));
    return true;
  });
  std::erase_if(cloud.snapshot.nodes, [&](const Node& node) { return gone.contains(node.name); });
}

void take_out_history(const Cluster& nodes_of, Cluster& cloud) {
  const audit::NodeMachines machines(nodes_of.history.witnesses);
  if (machines.empty() || !has_history(nodes_of)) return;
  std::vector<Usage> rest;
  for (const Usage& usage : cloud.history.usage) {
    IntervalSet as_node;
    for (const Witness* witness : machines.find(usage.project, usage.workload.view(), usage.uid.str()))
      as_node.add(witness->when);
    if (as_node.overlap(usage.when) > 0)
      cloud.history.witnesses.push_back(trace_of(usage.nodes, usage.project, nodes_of));
    for (const Interval when : as_node.outside(usage.when)) rest.emplace_back(usage).when = when;
  }
  cloud.history.usage = std::move(rest);
}

}  // namespace

void count_machines_once(std::vector<Cluster>& clusters) {
  for (Cluster& cloud : clusters) {
    if (!traits_of(cloud.platform).is_rented) continue;
    for (const Cluster& other : clusters) {
      if (traits_of(other.platform).is_rented) continue;
      take_out_present(other, cloud);
      take_out_history(other, cloud);
    }
  }
  for (Cluster& host : clusters) {
    const Traits& traits = traits_of(host.platform);
    if (traits.has_accounting || traits.bills_gpus_alone || traits.is_only_measured) continue;
    bool has_jobs_beside = false;
    for (Cluster& batch : clusters) {
      if (!traits_of(batch.platform).has_accounting) continue;
      audit::join_history(host, batch);
      audit::join_present(host, batch);
      has_jobs_beside = has_jobs_beside || has_history(batch);
    }
    if (has_jobs_beside) audit::doubt_other_carriers(host);
  }
}

bool has_machines_counted_elsewhere(const Cluster& cluster) {
  return !cluster.history.stand_ins.empty() ||
         std::ranges::count(cluster.history.witnesses, Witness::Kind::counted_elsewhere, &Witness::kind) > 0;
}

void lend_readings(std::vector<Cluster>& clusters) {
  for (const Cluster& measured : clusters) {
    if (!traits_of(measured.platform).is_only_measured || measured.history.readings.empty()) continue;
    for (Cluster& cluster : clusters) {
      if (traits_of(cluster.platform).is_only_measured) continue;
      const std::unordered_set<Symbol> hosts = audit::hosts_of(cluster);
      for (const Reading& reading : measured.history.readings) {
        if (reading.gauge == Gauge::activity && hosts.contains(reading.node))
          cluster.history.readings.emplace_back(reading).workload = {};
      }
    }
  }
}

}  // namespace gpuacct
