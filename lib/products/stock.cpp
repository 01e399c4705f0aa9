#include "gpuacct/products/stock.h"

#include <algorithm>
#include <map>

#include "cards_behind.h"

namespace gpuacct {
namespace {

/// A node that does not tell its two products apart gets a pool for each, as the table counts them.
void split_by_table(std::vector<Supply>& supplies, const std::vector<HostEntry>& table) {
  if (supplies.size() != 1 || !supplies.front().pool.unit.product.empty()) return;
  const Supply whole = supplies.front();
  const auto entries = entries_for(whole.pool.unit, std::nullopt, table);
  std::int64_t cards = 0;
  for (const HostEntry& entry : entries) cards += entry.gpus.value_or(0);
  if (entries.size() < 2 || whole.pool.capacity != cards || whole.pool.usable != cards) return;
  supplies.clear();
  for (const HostEntry& entry : entries) {
    Supply& part = supplies.emplace_back(whole);
    part.pool.capacity = part.pool.usable = entry.gpus.value_or(0);
    part.pool.cards.reset();
    if (supplies.size() > 1) part.pool.counts.clear();
    part.gpu.product = entry.product;
    part.gpu.source = ProductSource::hosts;
  }
}

void hold(Supply& supply, const Claim& claim, const Fraction& units) {
  add_known(supply.held, units);
  add_known(supply.held_cards, (claim.portion ? supply.gpu.with(*claim.portion) : supply.gpu).cards(units));
}

/// Records a claim that could be on any of several pools. Their use becomes unknown, unless only one has room or the
/// claim fills them all.
void hold_among(std::vector<Supply*> pools, const Claim& claim) {
  const auto room = [](const Supply* supply) { return supply->pool.capacity.value_or(0) - supply->held.value_or(0); };
  Supply* const first = pools.front();
  std::erase_if(pools, [&](const Supply* supply) { return room(supply) <= 0; });
  Fraction total;
  for (const Supply* supply : pools) total += room(supply);
  if (pools.size() <= 1) return hold(pools.empty() ? *first : *pools.front(), claim, claim.units);
  for (Supply* supply : pools) {
    if (claim.units >= total) {
      hold(*supply, claim, room(supply));
    } else {
      supply->held = supply->held_cards = std::nullopt;
    }
  }
}

void place_claims(std::vector<Supply>& supplies, const std::vector<Claim>& claims, const Evidence& evidence) {
  const auto pools_for = [&](const Claim& claim) {
    std::vector<Supply*> pools;
    for (Supply& supply : supplies) {
      if (claim.unit.is_met_by(supply.pool.unit)) pools.push_back(&supply);
    }
    return pools;
  };
  std::map<Unit, Claim> open;
  for (const Claim& claim : claims) {
    if (claim.units.is_zero()) continue;
    // A resource can be held after the node has stopped advertising it.
    if (pools_for(claim).empty()) supplies.push_back({{.unit = claim.unit}, identify(claim.unit, evidence), 0, 0});
    if (const auto pools = pools_for(claim); pools.size() == 1) {
      hold(*pools.front(), claim, claim.units);
    } else if (const auto [sum, is_new] = open.try_emplace(claim.unit, claim); !is_new) {
      sum->second.units += claim.units;
    }
  }
  for (const auto& [unit, claim] : open) hold_among(pools_for(claim), claim);
}

std::optional<Fraction> count_cards(const Stock& stock, const std::vector<HostEntry>& entries) {
  std::optional<Fraction> stated;
  for (const Supply& supply : stock.supplies) {
    if (supply.pool.cards && !supply.gpu.is_guest) stated = stated.value_or(0) + *supply.pool.cards;
  }
  const bool is_guest = std::ranges::any_of(stock.supplies, [](const Supply& supply) { return supply.gpu.is_guest; });
  if (!stated && entries.size() == 1 && !is_guest) stated = entries.front().gpus;
  return std::max(stated, stock.offered);
}

/// Adds what is free in one pool. An overlay has no cards of its own, so what it holds is taken off the other pools'
/// cards.
void add_free(Counts& counts, const Supply& supply, const Fraction& held) {
  const auto& [pool, gpu, unused, held_cards] = supply;
  const bool by_portion = pool.card_memory_mib != 0 || (pool.touched && !gpu.overlay);
  const Fraction left = not_negative(pool.usable - held);
  if (!gpu.overlay && !by_portion) {
    add_known(counts.free, gpu.cards(left));
    if (gpu.cut.is_whole()) add_known(counts.free_whole, left.floor());
    return;
  }
  if (by_portion) {
    add_known(counts.free, gpu.cards(pool.usable));
    if (gpu.cut.mig.empty()) add_known(counts.free_whole, gpu.cards(pool.usable));
  }
  add_known(counts.free, held_cards ? std::optional(-*held_cards) : std::nullopt);
  // If the node does not say how many cards are in use, assume that shards are packed together and that each chosen
  // portion is on a card of its own.
  const Fraction touched = pool.touched ? *pool.touched : by_portion ? held : held_cards.value_or(held).ceil();
  // Sharing a slice uses up no further whole card, but a slice that is cut on demand does.
  if (gpu.cut.mig.empty() || (gpu.overlay && gpu.cut.sharing == Sharing::none)) add_known(counts.free_whole, -touched);
}

Counts count(const Stock& stock, const std::vector<HostEntry>& entries) {
  Counts counts{.gpus = count_cards(stock, entries)};
  Counts idle = counts;  // As if nothing were held.
  bool use_known = true;
  for (const Supply& supply : stock.supplies) {
    if (!supply.gpu.overlay) add_known(counts.units, supply.pool.capacity.value_or(0));
    if (!supply.gpu.overlay) add_known(counts.units_allocated, supply.held);
    add_known(counts.allocated, supply.held_cards);
    use_known = use_known && supply.held;
    if (!stock.node->available) continue;
    add_free(counts, supply, supply.held.value_or(0));
    add_free(idle, {supply.pool, supply.gpu, 0, 0}, 0);
  }
  if (counts.free_whole) counts.free_whole = stock.node->room.is_full ? 0 : not_negative(counts.free_whole->floor());
  if (counts.gpus && counts.allocated) counts.allocated = std::min(counts.allocated, counts.gpus);
  if (counts.gpus && counts.allocated && counts.free) {
    counts.free = std::min(not_negative(*counts.free), *counts.gpus - *counts.allocated);
    counts.unavailable = *counts.gpus - *counts.allocated - *counts.free;
    return counts;
  }
  // Without the use, what is unavailable is still known on a node whose every unit is healthy.
  const bool healthy = stock.node->available && std::ranges::all_of(stock.supplies, [](const Supply& supply) {
                         return supply.pool.usable > 0 && supply.pool.usable == supply.pool.capacity;
                       });
  counts.unavailable =
      healthy && idle.gpus && idle.free ? std::optional(not_negative(*idle.gpus - *idle.free)) : std::nullopt;
  counts.free.reset();
  if (!use_known) counts.free_whole.reset();
  return counts;
}

/// On a node that need not advertise its cards, the table's count stands in for the capacity.
void add_unadvertised(std::vector<Supply>& supplies, const std::vector<HostEntry>& table,
                      std::optional<Fraction> none) {
  for (const HostEntry& entry : table) {
    const auto is_of_entry = [&](const Supply& supply) {
      return !entries_for(supply.pool.unit, supply.gpu.product, {entry}).empty();
    };
    if (std::ranges::any_of(supplies, is_of_entry)) continue;
    const Unit unit{.resource = Symbol("gpu")};
    supplies.push_back({{.unit = unit}, identify(unit, {.table = {entry}}), none, none});
  }
  for (Supply& supply : supplies) {
    const auto entries = entries_for(supply.pool.unit, supply.gpu.product, table);
    const auto shares_entry = [&](const Supply& other) { return !entries_for({}, other.gpu.product, entries).empty(); };
    if (supply.pool.capacity || entries.size() != 1 || !entries.front().gpus || !supply.gpu.worth ||
        std::ranges::count_if(supplies, shares_entry) > 1)
      continue;
    supply.pool.capacity = supply.pool.usable = ((1 / *supply.gpu.worth).floor() * *entries.front().gpus).to_integer();
  }
}

/// Makes the capacity unknown, for a node that shows only the cards that are held.
void forget_capacity(Stock& stock, const std::vector<HostEntry>& entries) {
  if (std::ranges::all_of(stock.supplies, [](const Supply& supply) { return supply.pool.capacity.has_value(); }))
    return;
  Counts& counts = stock.counts;
  if (entries.size() != 1 || !entries.front().gpus) counts.gpus.reset();
  counts.units = counts.unavailable = std::nullopt;
  if (stock.node->available) counts.free = counts.free_whole = std::nullopt;
}

/// Shards that may be of either of a node's products leave the use of both unknown once any is held.
void forget_use_under_open_shares(std::vector<Stock>& stocks) {
  const auto holds_open_shares = [](const Stock& stock) {
    return !stock.product && std::ranges::all_of(stock.supplies, [](const Supply& s) { return s.gpu.overlay; }) &&
           std::ranges::any_of(stock.supplies, [](const Supply& s) { return s.held > Fraction(); });
  };
  if (std::ranges::none_of(stocks, holds_open_shares)) return;
  for (Stock& stock : stocks) {
    Counts& counts = stock.counts;
    if (!stock.product || counts.allocated == counts.gpus) continue;
    counts.allocated.reset();
    if (stock.node->available) {
      counts.free = counts.free_whole = std::nullopt;
    } else {
      counts.unavailable.reset();
    }
  }
}

std::vector<Supply> supplies_of(const Node& node, const Evidence& evidence) {
  const std::optional<Fraction> none = node.held ? std::optional(Fraction()) : std::nullopt;
  std::vector<Supply> supplies;
  supplies.reserve(evidence.pools.size());
  for (const Pool& pool : evidence.pools) {
    Supply& supply = supplies.emplace_back(Supply{pool, identify(pool.unit, evidence), none, none});
    const auto names_it = [&](const Pool& own) { return own.unit.product == pool.unit.product; };
    if (!pool.unit.product.empty() && std::ranges::none_of(node.pools, names_it))
      supply.gpu.source = ProductSource::hosts;
  }
  split_by_table(supplies, evidence.table);
  if (node.held) place_claims(supplies, *node.held, evidence);
  for (Supply& supply : supplies) {
    // A device that several hold is one unit.
    if (supply.pool.touched && supply.held && supply.gpu.cut.sharers == 1 && !supply.gpu.overlay)
      supply.held = std::min<Fraction>(*supply.held, *supply.pool.touched);
    if (!supply.pool.used || supply.held >= Fraction(*supply.pool.used)) continue;
    supply.held = *supply.pool.used;
    supply.held_cards = supply.gpu.cards(*supply.pool.used);
  }
  // A resource's key lingers at 0 after its cards are gone or renamed.
  std::erase_if(supplies, [](const Supply& supply) {
    const Pool& pool = supply.pool;
    const bool unsized = pool.unit.cut.mig_stated && pool.unit.cut.mig == unsized_mig();
    return pool.capacity.value_or(0) + pool.cards.value_or(0) + pool.devices.value_or(0) == 0 &&
           supply.held.value_or(0).is_zero() && !unsized;
  });
  if (node.may_have_more) {
    add_unadvertised(supplies, evidence.table, none);
    return supplies;
  }
  // Cards that the table counts and the node no longer offers still exist.
  const bool any_unknown = std::ranges::any_of(supplies, [](const Supply& supply) { return !supply.gpu.product; });
  if (any_unknown || (!supplies.empty() && evidence.table.size() < 2)) return supplies;
  for (const HostEntry& entry : evidence.table) {
    const auto offers = [&](const Supply& supply) {
      return supply.gpu.product && supply.gpu.product->agrees(entry.product);
    };
    if (entry.gpus.value_or(0) == 0 || std::ranges::any_of(supplies, offers)) continue;
    supplies.push_back({{}, {.product = entry.product, .source = ProductSource::hosts}, none, none});
  }
  return supplies;
}

/// Counts the node's products together. A request for any whole card holds one, even if its product is unknown.
void count_together(std::vector<Stock>& stocks, const Node& node) {
  if (stocks.size() < 2 || !node.held || node.may_have_more) return;
  if (std::ranges::all_of(stocks, [](const Stock& stock) { return stock.counts.allocated.has_value(); })) return;
  Stock all{.node = &node, .offered = Fraction()};
  Supply& joint = all.supplies.emplace_back(Supply{.pool = {.capacity = 0}, .held = 0, .held_cards = 0});
  for (const Stock& stock : stocks) {
    add_known(all.offered, stock.counts.gpus);
    for (const auto& [pool, gpu, held, held_cards] : stock.supplies) {
      if (!gpu.cut.is_whole() || gpu.overlay || pool.used) return;
      joint.pool.capacity = joint.pool.capacity.value_or(0) + pool.capacity.value_or(0);
      joint.pool.usable += pool.usable;
    }
  }
  for (const Claim& claim : *node.held) hold(joint, claim, claim.units);
  const Counts counts = count(all, {});
  for (Stock& stock : stocks) stock.of_node = counts;
}

}  // namespace

std::optional<Fraction> free_whole_among(const Stock& stock, std::vector<Supply> supplies) {
  if (!stock.counts.free_whole) return std::nullopt;
  return std::min(stock.counts.free_whole, count({.node = stock.node, .supplies = std::move(supplies)}, {}).free_whole);
}

void StockSum::add(const Stock& stock) {
  if (stock.node != node_) {
    node_ = stock.node;
    of_this_node_ = 0;
    before_node_ = counts;
  }
  counts += stock.counts;
  if (of_this_node_++ != stock.siblings || !stock.of_node) return;
  counts = before_node_;
  counts += *stock.of_node;
}

Counts& Counts::operator+=(const Counts& other) {
  add_known(gpus, other.gpus);
  add_known(allocated, other.allocated);
  add_known(free, other.free);
  add_known(unavailable, other.unavailable);
  add_known(free_whole, other.free_whole);
  add_known(units, other.units);
  add_known(units_allocated, other.units_allocated);
  return *this;
}

std::vector<Stock> take_stock(const Cluster& cluster, const Node& node, const HostTable& hosts, Instant at) {
  if (node.is_lent) return {};
  Evidence evidence{.table = hosts.lookup(cluster.name, node.name, at)};
  const std::vector<Pool> pools = weigh(node.pools, evidence.table, evidence.rulings);
  evidence.pools = pools;
  return take_stock(cluster, node, evidence);
}

std::vector<Stock> take_stock(const Cluster& cluster, const Node& node, const Evidence& evidence) {
  std::vector<Stock> stocks;
  for (const Supply& supply : supplies_of(node, evidence)) {
    auto stock = std::ranges::find(stocks, supply.gpu.product, &Stock::product);
    if (stock == stocks.end()) {
      stock = stocks.insert(stock, {.cluster = &cluster, .node = &node, .product = supply.gpu.product});
    }
    stock->source = std::min(stock->source, supply.gpu.source);
    stock->supplies.push_back(supply);
  }
  for (Stock& stock : stocks) {
    auto entries = entries_for(stock.supplies.front().pool.unit, stock.product, evidence.table);
    stock.machine = node.machine.empty() && !entries.empty() ? entries.front().machine : node.machine;
    // If an entry matches two of the node's products, its count applies to neither.
    const auto fits = [&](const Stock& other) { return !entries_for({}, other.product, entries).empty(); };
    if (std::ranges::count_if(stocks, fits) > 1) entries.clear();
    stock.offered = cards_behind(stock.product, stock.supplies);
    stock.siblings = stocks.size() - 1;
    stock.counts = count(stock, entries);
    if (node.may_have_more) forget_capacity(stock, entries);
  }
  forget_use_under_open_shares(stocks);
  count_together(stocks, node);
  return stocks;
}

}  // namespace gpuacct
