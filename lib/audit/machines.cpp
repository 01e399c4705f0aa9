#include "machines.h"

#include "gpuacct/base/hostlist.h"

namespace gpuacct::audit {

std::unordered_set<Symbol> hosts_of(const Cluster& cluster) {
  std::unordered_set<Symbol> hosts;
  for (const Node& node : cluster.snapshot.nodes) hosts.insert(node.name);
  for (const NodeSpan& span : cluster.history.nodes) hosts.insert(span.node);
  std::unordered_set<Symbol> lists;
  for (const Usage& usage : cluster.history.usage) {
    if (!lists.insert(usage.nodes).second) continue;
    for (const std::string& host : expand_hostlist(usage.nodes.str())) hosts.emplace(host);
  }
  return hosts;
}

std::unordered_set<Symbol> nodes_with_gpus(const Cluster& cluster) {
  std::unordered_set<Symbol> names;
  for (const Node& node : cluster.snapshot.nodes) {
    if (!node.pools.empty()) names.insert(node.name);
  }
  return names;
}

}  // namespace gpuacct::audit
