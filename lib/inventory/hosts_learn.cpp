#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "gpuacct/inventory/hosts.h"
#include "gpuacct/products/stock.h"

namespace gpuacct {
namespace {

/// The entry has only what the node reports, since a guessed count would give its slices or replicas the wrong size.
HostEntry entry_for(const Stock& stock, bool alone) {
  HostEntry entry{.product = stock.product.value_or(Product()), .machine = stock.machine};
  std::set<Cut> cuts;
  bool counted = false;
  for (const Supply& supply : stock.supplies) {
    if (!supply.gpu.overlay) cuts.insert(supply.gpu.cut);
    counted = counted || supply.pool.cards;
  }
  if (cuts.size() == 1 && !cuts.begin()->is_whole() && cuts.begin()->mig != unsized_mig()) entry.cut = *cuts.begin();
  const std::optional<Fraction>& gpus = stock.counts.gpus;
  if (gpus && gpus > 0 && gpus->is_whole() && (counted || cuts.size() == 1 || !alone)) entry.gpus = gpus->to_integer();
  return entry;
}

/// True if the table would take two of the node's products for one, as it does `A100` and `A100-80GB` with equal
/// counts.
bool would_be_merged(const std::vector<Stock>& stocks) {
  return std::ranges::any_of(stocks, [&](const Stock& one) {
    return std::ranges::any_of(stocks, [&](const Stock& other) {
      return &one != &other && one.product && other.product && one.product->agrees(*other.product) &&
             one.counts.gpus == other.counts.gpus;
    });
  });
}

/// The name as patterns match it: without its domain, in lower case.
std::string short_name(const Node& host) { return lower(before(host.name.str(), ".")); }

std::map<std::string, std::set<Symbol>> clusters_by_host(std::span<const Cluster> clusters) {
  std::map<std::string, std::set<Symbol>> homes;
  for (const Cluster& each : clusters) {
    for (const Node& host : each.snapshot.nodes) homes[short_name(host)].insert(each.name);
  }
  return homes;
}

}  // namespace

std::vector<HostEntry> learn_hosts(std::span<const Cluster> clusters, Instant now, Filter& filter, Notes& notes) {
  using Likeness = std::tuple<Symbol, Product, std::optional<std::int64_t>, Symbol, Cut>;
  std::map<Likeness, std::vector<std::string>> groups;
  const HostTable none;
  const auto homes = clusters_by_host(clusters);
  for (const Cluster& each : clusters) {
    std::vector<std::string> unnamed;
    std::vector<std::string> ambiguous;
    for (const Node& host : each.snapshot.nodes) {
      if (!filter.keeps_nodes(host.name)) continue;
      const std::vector<Stock> stocks = take_stock(each, host, none, now);
      const auto is_reported = [](const Stock& stock) { return stock.source == ProductSource::reported; };
      // Skip a host if only some of its products are known, since an entry would be taken to describe all its cards.
      if (!std::ranges::all_of(stocks, is_reported) || (stocks.empty() && host.shows_gpus)) {
        unnamed.push_back(host.name.str());
        continue;
      }
      if (would_be_merged(stocks)) {
        ambiguous.push_back(host.name.str());
        continue;
      }
      for (const Stock& stock : stocks) {
        if (!filter.keeps_product(stock.product)) continue;
        const HostEntry entry = entry_for(stock, stocks.size() == 1);
        const Symbol only_in = homes.at(short_name(host)).size() > 1 ? each.name : Symbol();
        groups[{only_in, entry.product, entry.gpus, entry.machine, entry.cut}].push_back(host.name.str());
      }
    }
    if (!unnamed.empty()) {
      notes.warn({"unknown-product", each.name},
                 "{}: {} did not name the product, so the table leaves {} out; add what you know by hand",
                 each.name.str(), describe_hosts(unnamed), unnamed.size() == 1 ? "it" : "them");
    }
    if (!ambiguous.empty()) {
      notes.warn(
          {"ambiguous-product", each.name},
          "{}: the table leaves out {}, where two products have names that may mean one; add both by hand, in full",
          each.name.str(), describe_hosts(ambiguous));
    }
  }
  std::vector<HostEntry> entries;
  for (const auto& [likeness, hosts] : groups) {
    const auto& [name, card, gpus, machine, cut] = likeness;
    entries.push_back({.match = compress_hostlist(hosts),
                       .product = card,
                       .gpus = gpus,
                       .machine = machine,
                       .cut = cut,
                       .cluster = name});
  }
  std::ranges::stable_sort(entries, [](const HostEntry& left, const HostEntry& right) {
    if (left.cluster != right.cluster) return left.cluster < right.cluster;
    return natural_less(replace_all(left.match, "[", ""), replace_all(right.match, "[", ""));
  });
  return entries;
}

}  // namespace gpuacct
