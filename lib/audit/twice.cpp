#include <algorithm>
#include <map>
#include <unordered_set>

#include "gpuacct/base/text.h"
#include "machines.h"
#include "tests.h"

namespace gpuacct::audit {
namespace {

/// A virtual machine with GPUs, now or in the period.
struct Machine {
  Symbol project;
  std::string name;
  std::string id;
  Interval when;
};

AuditRow repeat_row(std::string subject, std::int64_t times, std::string witness) {
  AuditRow row;
  row.test = AuditTest::twice;
  row.subject = std::move(subject);
  row.ours = times;
  row.theirs = 1;
  row.unit = "times counted";
  row.witness = std::move(witness);
  if (times > 1) row.verdict = Verdict::differs;
  return row;
}

void add_joined(std::span<const Witness> witnesses, Audit& rows) {
  std::map<Symbol, const Witness*> by_node;
  for (const Witness& witness : witnesses) {
    if (witness.kind == Witness::Kind::counted_elsewhere) by_node[witness.nodes] = &witness;
  }
  for (const auto& [node, witness] : by_node) {
    AuditRow& row = rows.emplace_back(
        repeat_row(node.str(), 1, witness->project.empty() ? "the node's other scheduler" : "providerID"));
    row.nodes = node;
    row.project = witness->project;
    row.note = fmt::format("its machines that are nodes of {0} are counted {1}there, and not here",
                           witness->source.str(), witness->project.empty() ? "" : "and billed ");
    row.caution = Notes::Level::note;
  }
}

/// `hosts` are the other cluster's nodes that have GPUs.
void compare(const Cluster& cloud, const std::vector<Machine>& machines, const Cluster& other,
             std::span<const Witness> witnesses, const std::unordered_set<Symbol>& hosts, Audit& rows) {
  const NodeMachines nodes(witnesses);
  std::unordered_set<Symbol> identified;
  for (const Witness& witness : witnesses) {
    if (witness.kind == Witness::Kind::machine) identified.insert(witness.nodes);
  }
  std::map<std::string, AuditRow> found;
  for (const Machine& machine : machines) {
    const auto add = [&](std::string witness, const std::string& note, Interval when) {
      AuditRow& row = found.try_emplace(machine.name, repeat_row(machine.name, 2, std::move(witness))).first->second;
      row.project = machine.project;
      row.note = note;
      row.time.add(when);
    };
    for (const Witness* node : nodes.find(machine.project, machine.name, machine.id)) {
      if (!hosts.contains(node->nodes) || !node->when.overlaps(machine.when)) continue;
      add("providerID",
          fmt::format("the machine {} is the node {} of {}, so its GPUs count in both; take one at a time with "
                      "--cluster, or make its project {} not billable",
                      machine.name, node->nodes.str(), other.name.str(), quote(machine.project.str())),
          node->when.clip(machine.when));
    }
    // A node that runs on a rented VM usually has the VM's name.
    const Symbol name(machine.name);
    if (!traits_of(cloud.platform).is_rented || !hosts.contains(name) || identified.contains(name)) continue;
    add("its name",
        fmt::format("{0} also has a node {1}, and nothing says whether that is this machine; give {0}'s nodes with "
                    "their providerID, or take one cluster at a time with --cluster",
                    other.name.str(), machine.name),
        machine.when);
  }
  for (auto& [name, row] : found) rows.push_back(std::move(row));
}

/// Two clusters that share most of their nodes or workloads were refused when they were read.
void conclude(std::size_t first, Audit& rows) {
  if (rows.size() == first) rows.push_back(repeat_row("", 1, "ids of nodes and jobs"));
}

}  // namespace

void test_twice_now(const Cluster& cluster, std::span<const Cluster> all, Instant now, Audit& rows) {
  const std::size_t first = rows.size();
  add_joined(cluster.snapshot.witnesses, rows);
  if (!traits_of(cluster.platform).bills_gpus_alone) return conclude(first, rows);
  std::vector<Machine> machines;
  machines.reserve(cluster.snapshot.holdings.size());
  for (const Holding& vm : cluster.snapshot.holdings) machines.push_back({vm.project, vm.id, vm.uid, {now, now + 1}});
  for (const Cluster& other : all) {
    if (traits_of(other.platform).bills_gpus_alone) continue;
    compare(cluster, machines, other, other.snapshot.witnesses, nodes_with_gpus(other), rows);
  }
  conclude(first, rows);
}

void test_twice_in(const Cluster& cluster, std::span<const Cluster> all, const Terms& terms, Interval period,
                   Audit& rows) {
  const std::size_t first = rows.size();
  add_joined(cluster.history.witnesses, rows);
  if (!traits_of(cluster.platform).bills_gpus_alone) return conclude(first, rows);
  std::vector<Machine> machines;
  for (const Usage& vm : cluster.history.usage) {
    const Interval when = vm.when.clip(period);
    if (!when.empty() && terms.projects.liability(cluster.name, vm.project, when.start).relief.billable)
      machines.push_back({vm.project, vm.workload.str(), vm.uid.str(), when});
  }
  for (const Cluster& other : all) {
    if (traits_of(other.platform).bills_gpus_alone) continue;
    std::unordered_set<Symbol> hosts;
    for (const Usage& usage : other.history.usage) {
      if (!usage.request->claims.empty() && usage.when.overlaps(period)) hosts.insert(usage.nodes);
    }
    compare(cluster, machines, other, other.history.witnesses, hosts, rows);
  }
  conclude(first, rows);
}

}  // namespace gpuacct::audit
