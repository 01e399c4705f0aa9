#include "gpuacct/inventory/inventory.h"

#include <algorithm>
#include <map>
#include <set>

#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "gpuacct/products/fallbacks.h"

namespace gpuacct {
namespace {

/// In natural order, and unknown last.
bool comes_before(const std::optional<Product>& left, const std::optional<Product>& right) {
  return left && (!right || natural_less(left->name.str(), right->name.str()));
}

std::set<Symbol> nodes_of_kept_projects(const Cluster& cluster, Filter& filter) {
  std::set<Symbol> nodes;
  for (const Holding& holding : cluster.snapshot.holdings) {
    if (!filter.keeps_project(holding.project)) continue;
    for (const Placement& placement : holding.placements) {
      for (const std::string& host : expand_hostlist(placement.nodes.str())) nodes.emplace(host);
    }
  }
  return nodes;
}

void add_cluster(const Cluster& cluster, const HostTable& hosts, Instant now, Filter& filter, std::vector<Stock>& all,
                 Notes& notes) {
  const bool by_project = !filter.values().projects.empty();
  if (by_project && !cluster.topics.has(Topic::holdings)) {
    notes.incomplete({"no-holdings", cluster.name},
                     "{}: --project needs to know who holds what; add the output of '{}'", cluster.name.str(),
                     cluster.topics.command(Topic::holdings));
  }
  const std::set<Symbol> in_use = by_project ? nodes_of_kept_projects(cluster, filter) : std::set<Symbol>();
  Fallbacks fallbacks;
  std::vector<std::string> silent;
  std::vector<std::string> use_unknown;
  std::vector<std::string> uncounted;
  for (const Node& node : cluster.snapshot.nodes) {
    if (!filter.keeps_nodes(node.name) || (by_project && !in_use.contains(node.name)) ||
        !filter.keeps_labels(node.labels) || !filter.keeps_partitions(node.partitions))
      continue;
    std::vector<Stock> stocks = take_stock(cluster, node, hosts, now);
    if (stocks.empty() && node.shows_gpus) silent.push_back(node.name.str());
    for (Stock& stock : stocks) {
      if (!filter.keeps_product(stock.product)) continue;
      for (const Supply& supply : stock.supplies) fallbacks.record(node.name, supply.gpu);
      if (!stock.counts.units_allocated) use_unknown.push_back(node.name.str());
      if (!stock.counts.units) uncounted.push_back(node.name.str());
      all.push_back(std::move(stock));
    }
  }
  fallbacks.report(cluster.name, Notes::Level::incomplete, notes);
  if (!silent.empty()) {
    notes.warn({"gpus-not-offered", cluster.name},
               "{}: there are signs of GPUs on {}, but none is offered or counted; add the ResourceSlices if they go "
               "through DRA, or state 'gpus' in the hostname table",
               cluster.name.str(), describe_hosts(silent));
  }
  if (!uncounted.empty()) {
    notes.incomplete({"unknown-card-count", cluster.name},
                     "{}: nothing says how many cards there are on {}; state 'gpus' in the hostname table",
                     cluster.name.str(), describe_hosts(uncounted));
  }
  if (!use_unknown.empty()) {
    const Topic topic = cluster.topics.command(Topic::nodes).empty() ? Topic::holdings : Topic::nodes;
    const std::string& command = cluster.topics.command(topic);
    notes.note({"no-holdings", cluster.name},
               "{}: the input does not say what is held on {}, so 'allocated' and 'free' are unknown{}",
               cluster.name.str(), describe_hosts(use_unknown), command.empty() ? "" : "; '" + command + "' does");
  }
}

}  // namespace

std::vector<Stock> take_inventory(std::span<const Cluster> clusters, const HostTable& hosts, Instant now,
                                  Filter& filter, Notes& notes) {
  std::vector<Stock> stocks;
  for (const Cluster& each : clusters) add_cluster(each, hosts, now, filter, stocks, notes);
  std::ranges::stable_sort(stocks, [](const Stock& left, const Stock& right) {
    if (left.cluster != right.cluster) return left.cluster < right.cluster;
    if (left.node->name != right.node->name) return natural_less(left.node->name.str(), right.node->name.str());
    return comes_before(left.product, right.product);
  });
  return stocks;
}

std::vector<ProductSum> sum_by_product(const std::vector<Stock>& stocks) {
  std::map<std::optional<Product>, ProductSum, decltype(&comes_before)> by_product(comes_before);
  for (const Stock& stock : stocks) {
    ProductSum& sum = by_product[stock.product];
    sum.product = product_name(stock.product);
    sum.counts += stock.counts;
    sum.by_cluster[stock.cluster->name] += stock.counts;
  }
  std::vector<ProductSum> sums;
  sums.reserve(by_product.size());
  for (auto& [product, sum] : by_product) sums.push_back(std::move(sum));
  return sums;
}

std::string product_name(const std::optional<Product>& product) { return product ? product->name.str() : "unknown"; }

std::string describe_slices(const Stock& stock) {
  std::vector<std::string> parts;
  for (const auto& [pool, gpu, held, held_cards] : stock.supplies) {
    if (gpu.profile.empty()) continue;
    parts.push_back(
        fmt::format("{} {}/{}", gpu.profile.str(), held ? held->decimal(2) : "?", pool.capacity.value_or(0)));
  }
  return join(parts, ", ");
}

}  // namespace gpuacct
