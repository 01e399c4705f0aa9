#include "gpuacct/inventory/holders.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "gpuacct/base/text.h"
#include "gpuacct/billing/charges.h"
#include "gpuacct/products/fallbacks.h"
#include "gpuacct/products/resolver.h"

namespace gpuacct {
namespace {

bool are_alike(const Gpu& left, const Gpu& right) {
  return left.product == right.product && left.profile == right.profile && left.worth == right.worth;
}

class Lister {
 public:
  Lister(const Cluster& each, const Terms& terms, Instant now, Filter& filter, std::vector<Holder>& rows)
      : cluster_(each),
        terms_(terms),
        now_(now),
        filter_(filter),
        rows_(rows),
        resolver_(Resolver::of_present(each, terms.hosts)) {}

  void add(const Holding& holding) {
    if (!filter_.keeps_project(holding.project) || !filter_.keeps_labels(holding.labels)) return;
    if (!filter_.keeps_user(holding.user) || !filter_.keeps_partitions({&holding.partition, 1})) return;
    std::vector<std::pair<Symbol, Share>> placed;
    std::vector<Share> whole;
    for (const Placement& placement : holding.placements) {
      for (const Share& share : resolver_.resolve(placement.nodes, placement.claims, now_)) {
        if (share.units.is_zero()) continue;
        placed.emplace_back(placement.nodes, share);
        const auto same = std::ranges::find_if(whole, [&](const Share& s) { return are_alike(s.gpu, share.gpu); });
        (same != whole.end() ? *same : whole.emplace_back(Share{share.gpu})).units += share.units;
      }
    }
    for (const auto& [nodes, share] : placed) {
      if (!filter_.keeps_nodes(nodes) || !filter_.keeps_product(share.gpu.product)) continue;
      fallbacks.record(nodes, share.gpu);
      Holder& row = row_for(holding, nodes, share.gpu);
      row.until =
          row.holdings.empty() || (row.until && holding.until) ? std::max(row.until, holding.until) : std::nullopt;
      if (row.holdings.empty() || row.holdings.back() != &holding) row.holdings.push_back(&holding);
      row.gpu.source = std::max(row.gpu.source, share.gpu.source);
      row.units += share.units;
      add_known(row.gpus, share.cards());
      add_known(row.cost_per_day, cost_per_day(holding, share, whole));
      if (holding.since && (!row.since || holding.since < row.since)) row.since = holding.since;
    }
  }

  Fallbacks fallbacks;

 private:
  /// One node's part of a workload's daily cost. The workload is priced as a whole first, as on an invoice.
  std::optional<Fraction> cost_per_day(const Holding& holding, const Share& part, const std::vector<Share>& whole) {
    const Quote quote = terms_.rates.quote(
        {.cluster = cluster_.name,
         .platform = cluster_.platform,
         .partition = holding.partition,
         .product = part.gpu.product,
         .profile = part.gpu.profile,
         .size_known = part.gpu.worth.has_value(),
         .project_class = terms_.projects.liability(cluster_.name, holding.project, now_).project_class},
        now_);
    if (quote.rate == nullptr || quote.of_qos != nullptr) return std::nullopt;
    const Share& all = *std::ranges::find_if(whole, [&](const Share& share) { return are_alike(share.gpu, part.gpu); });
    const Fraction weight = weight_of(all, whole);
    const Units units = units_for(*quote.rate, &all, holding.cpus * weight, holding.memory * weight);
    return units.count * part.units / all.units * to_hours(day) * quote.rate->price.per_hour;
  }

  Holder& row_for(const Holding& holding, Symbol nodes, const Gpu& gpu) {
    const auto [entry, is_new] =
        index_.try_emplace({OwnerKey(holding), nodes, name_of(gpu.product), gpu.profile}, rows_.size());
    if (is_new) rows_.push_back({.cluster = &cluster_, .nodes = nodes, .gpu = gpu});
    return rows_[entry->second];
  }

  const Cluster& cluster_;
  const Terms& terms_;
  Instant now_;
  Filter& filter_;
  std::vector<Holder>& rows_;
  Resolver resolver_;
  std::map<std::tuple<OwnerKey, Symbol, Symbol, Symbol>, std::size_t> index_;
};

void put_in_order(std::vector<Holder>& rows) {
  std::ranges::stable_sort(rows, [](const Holder& left, const Holder& right) {
    if (left.cluster != right.cluster) return left.cluster < right.cluster;
    if (left.first().project != right.first().project) return left.first().project < right.first().project;
    if (owner_name(left.first()) != owner_name(right.first()))
      return natural_less(owner_name(left.first()), owner_name(right.first()));
    return natural_less(left.nodes.str(), right.nodes.str());
  });
}

}  // namespace

std::vector<Holder> list_holders(std::span<const Cluster> clusters, const Terms& terms, Instant now, Filter& filter,
                                 Notes& notes) {
  std::vector<Holder> rows;
  for (const Cluster& each : clusters) {
    const std::size_t start = rows.size();
    Lister lister(each, terms, now, filter, rows);
    for (const Holding& holding : each.snapshot.holdings) lister.add(holding);
    const auto is_open = [](const Holder& row) { return !row.nodes.empty() && !row.gpu.cut.is_settled(); };
    if (!each.topics.has(Topic::nodes) && std::ranges::any_of(std::span(rows).subspan(start), is_open)) {
      notes.note({"no-nodes", each.name},
                 "{}: without the nodes, products may be unknown and a slice may pass for a card; add '{}'",
                 each.name.str(), each.topics.command(Topic::nodes));
    }
    lister.fallbacks.report(each.name, Notes::Level::incomplete, notes);
    if (each.topics.has(Topic::nodes) && !each.topics.has(Topic::holdings)) {
      notes.incomplete({"no-holdings", each.name}, "{}: the input does not say who holds its GPUs; add '{}'",
                       each.name.str(), each.topics.command(Topic::holdings));
    }
  }
  put_in_order(rows);
  return rows;
}

std::vector<Holder> list_waiting(std::span<const Cluster> clusters, const Terms& terms, Instant now, Filter& filter,
                                 Notes& notes) {
  // A job of a federation waits in several clusters, and is listed in the first, unless another has started it.
  std::map<std::string_view, const Cluster*> homes;
  for (const Cluster& each : clusters) {
    for (const Holding& holding : each.snapshot.holdings) homes.emplace(holding.uid, &each);
  }
  std::vector<Holder> rows;
  for (const Cluster& each : clusters) {
    Lister lister(each, terms, now, filter, rows);
    const bool may_share = traits_of(each.platform).has_accounting;
    for (const Holding& holding : each.snapshot.waiting) {
      const auto home = homes.find(holding.uid);
      if (may_share && !holding.uid.empty() && home != homes.end() && home->second != &each) continue;
      const std::size_t listed = rows.size();
      lister.add(holding);
      if (rows.size() == listed) continue;
      homes.emplace(holding.uid, &each);
      if (!holding.size_doubt.empty())
        notes.incomplete({"waiting-size-unknown", each.name}, "{}: {}", each.name.str(), holding.size_doubt.str());
    }
  }
  put_in_order(rows);
  return rows;
}

std::vector<const Holder*> largest_first(const std::vector<Holder>& holders) {
  std::vector<const Holder*> ranked;
  ranked.reserve(holders.size());
  for (const Holder& holder : holders) ranked.push_back(&holder);
  std::ranges::stable_sort(ranked, [](const Holder* left, const Holder* right) { return left->gpus > right->gpus; });
  return ranked;
}

std::string describe_gpus(const std::optional<Product>& product, const std::optional<Fraction>& gpus) {
  const std::string noun = product ? product->name.str() : gpus == 1 ? "GPU" : "GPUs";
  return (gpus ? gpus->decimal(2) : "parts of") + " " + noun;
}

}  // namespace gpuacct
