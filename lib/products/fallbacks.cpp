#include "gpuacct/products/fallbacks.h"

#include "gpuacct/base/hostlist.h"

namespace gpuacct {
namespace {

std::unordered_set<std::string> hosts_in(const std::unordered_set<Symbol>& hostlists) {
  std::unordered_set<std::string> hosts;
  for (const Symbol list : hostlists) {
    for (std::string& host : expand_hostlist(list.str())) hosts.insert(std::move(host));
  }
  return hosts;
}

}  // namespace

std::string describe_nodes(const std::unordered_set<Symbol>& hostlists) {
  const std::unordered_set<std::string> hosts = hosts_in(hostlists);
  return hosts.empty() ? "nodes that the input does not name" : describe_hosts({hosts.begin(), hosts.end()});
}

void Fallbacks::record(Symbol nodes, const Gpu& gpu) {
  if (gpu.source == ProductSource::hosts) named_by_table_.insert(nodes);
  if (gpu.source == ProductSource::unknown) unknown_.insert(nodes);
  if (gpu.sized_by_table) sized_by_table_.insert(nodes);
  if (gpu.table_overruled) table_overruled_.insert(nodes);
  if (!gpu.worth) unsized_.insert(nodes);
  if (gpu.replicas_unused) replicas_unused_.insert(nodes);
  if (gpu.overlay) with_overlays_.insert(nodes);
}

void Fallbacks::absorb(Fallbacks& other) {
  named_by_table_.merge(other.named_by_table_);
  sized_by_table_.merge(other.sized_by_table_);
  table_overruled_.merge(other.table_overruled_);
  unknown_.merge(other.unknown_);
  unsized_.merge(other.unsized_);
  replicas_unused_.merge(other.replicas_unused_);
  with_overlays_.merge(other.with_overlays_);
}

void Fallbacks::report(Symbol cluster, Notes::Level unsized, Notes& notes) const {
  if (!named_by_table_.empty()) {
    notes.note({"product-from-host-table", cluster}, "{}: the hostname table gave the product of {}", cluster.str(),
               describe_nodes(named_by_table_));
  }
  if (!sized_by_table_.empty()) {
    notes.note({"size-from-host-table", cluster}, "{}: the hostname table gave the size of the units on {}",
               cluster.str(), describe_nodes(sized_by_table_));
  }
  if (!table_overruled_.empty()) {
    notes.warn(
        {"host-table-overruled", cluster},
        "{}: the hostname table divides the cards of {}, but there are no more units than cards, so they count as "
        "whole; end the entry's profile or replicas with 'until', or correct its gpus",
        cluster.str(), describe_nodes(table_overruled_));
  }
  if (!unknown_.empty()) {
    notes.note({"unknown-product", cluster},
               "{}: the product is unknown on {}; add it under 'hosts' in the configuration", cluster.str(),
               describe_nodes(unknown_));
  }
  if (!unsized_.empty()) {
    notes.add(unsized, {"unknown-unit-size", cluster},
              fmt::format("{}: cards are divided on {}, into parts of unknown size; give the nodes' own data, "
                          "or state gpus, profile or replicas in the hostname table",
                          cluster.str(), describe_nodes(unsized_)));
  }
  if (replicas_unused_.empty()) return;
  std::unordered_set<std::string> hosts = hosts_in(replicas_unused_);
  for (const std::string& host : hosts_in(with_overlays_)) hosts.erase(host);
  if (hosts.empty()) return;
  notes.warn({"replicas-unused", cluster},
             "{}: 'replicas' in the hostname table has no effect on {}, since without 'profile' it applies only to "
             "shards and MPS; add "
             "'profile: replica' if the GPUs are replicas, or else 'profile: shard' or 'profile: mps'",
             cluster.str(), describe_hosts({hosts.begin(), hosts.end()}));
}

}  // namespace gpuacct
