#include "node_parts.h"

#include <algorithm>

#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"

namespace gpuacct {

NodeParts::NodeParts(const Cluster& cluster, Interval period, const HostTable& hosts, Filter& filter)
    : cluster_(cluster), filter_(filter) {
  if (filter.values().nodes.empty()) return;
  for (const Capacity& capacity : capacity_of(cluster, period, hosts)) capacity_[capacity.node].push_back(capacity);
  for (const Node& node : cluster.snapshot.nodes) {
    if (node.pools.empty()) without_gpus_.insert(node.name);
  }
}

/// The card-seconds of those of the node's cards that the charge may be for.
std::optional<Fraction> NodeParts::card_seconds(Symbol node, const Charge& charge) const {
  const auto found = capacity_.find(node);
  if (found == capacity_.end()) return without_gpus_.contains(node) ? std::optional(Fraction()) : std::nullopt;
  const std::optional<Product>& product = charge.share->gpu.product;
  Fraction total;
  IntervalSet counted;
  for (const Capacity& capacity : found->second) {
    if (!capacity.when.overlaps(charge.when)) continue;
    counted.add(capacity.when);
    if (product && capacity.product && !product->agrees(*capacity.product)) continue;
    if (!capacity.cards) return std::nullopt;
    total += *capacity.cards * capacity.when.clip(charge.when).length();
  }
  return counted.outside(charge.when).empty() ? std::optional(total) : std::nullopt;
}

std::optional<Fraction> NodeParts::of(const Charge& charge) {
  if (filter_.values().nodes.empty()) return Fraction(1);
  std::optional<Fraction> kept = Fraction();
  std::optional<Fraction> others = Fraction();
  for (const std::string& host : expand_hostlist(charge.usage->nodes.str()))
    add_known(filter_.keeps_nodes(Symbol(host)) ? kept : others, card_seconds(Symbol(host), charge));
  if (others == 0) return Fraction(1);
  if (kept == 0) return Fraction();
  if (kept && others && charge.share->gpu.cards(charge.share->units * charge.when.length()) == *kept + *others)
    return *kept / (*kept + *others);
  unknown_.insert(charge.usage->workload.str());
  return std::nullopt;
}

void NodeParts::report(Notes& notes) const {
  if (unknown_.empty()) return;
  notes.incomplete(
      {"unknown-gpus-per-node", cluster_.name},
      "{}: the history does not say how many GPUs of {} were on each node, so what was sold is unknown; give --node "
      "all of the nodes that were used together",
      cluster_.name.str(), abridged(std::vector<std::string>(unknown_.begin(), unknown_.end())));
}

}  // namespace gpuacct
