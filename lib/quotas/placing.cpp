#include "gpuacct/quotas/placing.h"

#include <algorithm>
#include <map>
#include <set>

#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"

namespace gpuacct {
namespace {

/// What one request can draw on. A request for a resource such as Slurm's `gpu` gets any of its cards, whatever their
/// products, and never those of another resource. A request by an alias, as in a VM's flavor, gets one kind of card.
using RequestName = std::pair<Symbol, Symbol>;

RequestName request_name_of(const Unit& unit) { return {unit.resource, unit.alias.empty() ? Symbol() : unit.type}; }

/// What one request could get of the need's GPUs on one node, in the need's own units.
struct Offer {
  const Cluster* cluster = nullptr;
  const Node* node = nullptr;
  std::vector<std::pair<const Stock*, std::optional<Fraction>>> stocks;  ///< Each with what is free of it.
  std::vector<Unit> units;
  Fraction all;                               ///< Held or free.
  std::optional<Fraction> free = Fraction();  ///< Ignoring CPUs and memory.
};

class Placer {
 public:
  Placer(const Need& need, const std::vector<Stock>& stocks)
      : need_(need), name_(names_resource(need) ? catalogue::Name() : catalogue::read_name(need.type)) {
    std::map<std::pair<const Node*, RequestName>, std::size_t> places;
    for (const Stock& stock : stocks) {
      const std::map<RequestName, std::vector<Supply>> by_name = supplies_for_need(stock);
      for (const auto& [name, supplies] : by_name) {
        const auto [place, is_new] = places.try_emplace({stock.node, name}, offers_.size());
        if (is_new) offers_.push_back({stock.cluster, stock.node});
        Offer& offer = offers_[place->second];
        for (const auto& [pool, gpu, held, held_cards] : supplies) {
          offer.units.push_back(pool.unit);
          offer.all += wants_cards() ? gpu.cards(pool.capacity.value_or(0)).value_or(0) : pool.capacity.value_or(0);
        }
        const std::optional<Fraction> free = !wants_cards()       ? free_units(stock, supplies)
                                             : by_name.size() > 1 ? free_whole_among(stock, supplies)
                                                                  : free_cards(stock);
        offer.stocks.emplace_back(&stock, free);
        add_known(offer.free, free);
      }
    }
  }

  [[nodiscard]] const std::vector<Offer>& offers() const { return offers_; }

  /// Not set if the input does not say what is free.
  [[nodiscard]] std::optional<bool> fits(const Offer& offer) const {
    const Room& room = offer.node->room;
    const auto lacks = [](const std::optional<Fraction>& left, const Fraction& wanted) {
      return left && *left < wanted;
    };
    if (!offer.node->available || room.is_full || offer.all < need_.count || lacks(offer.free, need_.count) ||
        lacks(room.cpus, need_.cpus) || lacks(room.memory, need_.memory))
      return false;
    const bool is_known = offer.free && (room.cpus || need_.cpus.is_zero()) && (room.memory || need_.memory.is_zero());
    return is_known ? std::optional(true) : std::nullopt;
  }

  [[nodiscard]] std::string describe_need() const {
    return fmt::format("{} {}{}{}", need_.count, need_.type.empty() ? need_.count == 1 ? "GPU" : "GPUs" : need_.type,
                       need_.cpus.is_zero() ? "" : ", " + need_.cpus.decimal(2) + " CPUs",
                       need_.memory.is_zero() ? "" : ", " + gibibytes(need_.memory));
  }

  [[nodiscard]] std::string describe_nearest() const {
    if (offers_.empty()) return "no node has such GPUs";
    const auto rank = [&](const Offer& offer) {
      return std::tuple(offer.node->available, !offer.node->room.is_full,
                        std::min<Fraction>(offer.free.value_or(0), need_.count), offer.node->room.cpus, offer.all);
    };
    const Offer& best = *std::ranges::max_element(offers_, {}, rank);
    const Node& node = *best.node;
    std::string text = fmt::format("the nearest is {}, with {} of its {} free", node.name.str(),
                                   best.free ? best.free->decimal(2) : "?", best.all.decimal(2));
    if (!node.available) return text + ", which is " + node.state.str();
    if (node.room.cpus && (node.room.is_full || !need_.cpus.is_zero()))
      text += ", " + node.room.cpus->decimal(2) + " CPUs";
    if (node.room.memory && (node.room.is_full || !need_.memory.is_zero())) text += ", " + gibibytes(*node.room.memory);
    return text;
  }

  /// The node on which time limits first free enough of the GPUs, and when.
  [[nodiscard]] std::optional<std::pair<Instant, Symbol>> first_opening() const {
    std::map<std::pair<const Cluster*, Symbol>, std::vector<const Offer*>> short_of_gpus;
    std::map<const Offer*, std::map<Instant, Fraction>> ends;
    std::set<const Cluster*> clusters;
    for (const Offer& offer : offers_) {
      if (!offer.node->available || !offer.free || *offer.free >= need_.count) continue;
      short_of_gpus[{offer.cluster, offer.node->name}].push_back(&offer);
      clusters.insert(offer.cluster);
    }
    for (const Cluster* cluster : clusters) {
      for (const Holding& holding : cluster->snapshot.holdings) {
        for (const Placement& placement : holding.placements) {
          const auto found = short_of_gpus.find({cluster, placement.nodes});
          if (!holding.until || found == short_of_gpus.end()) continue;
          for (const Offer* offer : found->second) ends[offer][*holding.until] += units_of(*offer, placement.claims);
        }
      }
    }
    std::optional<std::pair<Instant, Symbol>> first;
    for (const auto& [offer, freed] : ends) {
      Fraction free = offer->free.value_or(0);
      for (const auto& [at, units] : freed) {
        free += units;
        if (free >= need_.count && (!first || std::pair(at, offer->node->name) < *first))
          first = {at, offer->node->name};
      }
    }
    return first;
  }

 private:
  static std::string gibibytes(const Fraction& bytes) { return (bytes / gibibyte).decimal(2) + " GiB"; }

  static Fraction units_of(const Offer& offer, const std::vector<Claim>& claims) {
    Fraction units;
    for (const Claim& claim : claims) {
      const auto is_it = [&](const Unit& unit) { return claim.unit.is_met_by(unit); };
      if (!claim.portion && std::ranges::any_of(offer.units, is_it)) units += claim.units;
    }
    return units;
  }

  [[nodiscard]] bool wants_cards() const { return name_.mig.empty() && !names_resource(need_); }

  [[nodiscard]] std::map<RequestName, std::vector<Supply>> supplies_for_need(const Stock& stock) const {
    std::map<RequestName, std::vector<Supply>> by_name;
    const auto is_its_type = [&](const Supply& supply) { return supply.pool.unit.type.str() == lower(need_.type); };
    const bool is_card = !name_.product || (stock.product && name_.product->covers(*stock.product));
    if (!is_card && std::ranges::none_of(stock.supplies, is_its_type)) return by_name;
    for (const Supply& supply : stock.supplies) {
      const auto& [pool, gpu, held, held_cards] = supply;
      const bool is_divisible = pool.card_memory_mib != 0;
      if (names_resource(need_) ? pool.unit.resource.str() == need_.type
          : wants_cards()       ? !gpu.overlay && (gpu.cut.is_whole() || is_divisible)
                                : gpu.cut.mig == name_.mig)
        by_name[request_name_of(pool.unit)].push_back(supply);
    }
    return by_name;
  }

  static std::optional<Fraction> free_cards(const Stock& stock) {
    return stock.is_stranded() ? stock.counts.free.value_or(0).floor() : stock.counts.free_whole;
  }

  static std::optional<Fraction> free_units(const Stock& stock, const std::vector<Supply>& supplies) {
    std::optional<Fraction> free = Fraction();
    for (const auto& [pool, gpu, held, held_cards] : supplies) {
      std::optional<Fraction> left = held ? std::optional(std::max<Fraction>(0, pool.usable - *held)) : std::nullopt;
      // Slices that are made on demand share the same cards, so no more are free than fit on the free cards.
      if (left && gpu.overlay && gpu.worth && stock.counts.free)
        left = std::min(*left, (*stock.counts.free / *gpu.worth).floor());
      add_known(free, left);
    }
    return free;
  }

  const Need& need_;
  catalogue::Name name_;
  std::vector<Offer> offers_;
};

}  // namespace

Placing place(const Need& need, const std::vector<Stock>& stocks, const TimeZone& zone, Notes& notes) {
  const Placer placer(need, stocks);
  Placing placing;
  std::vector<std::string> unknown;
  std::set<const Stock*> listed;
  for (const Offer& offer : placer.offers()) {
    const std::optional<bool> fits = placer.fits(offer);
    if (!fits) unknown.push_back(offer.node->name.str());
    if (fits != true) continue;
    for (const auto& [stock, free] : offer.stocks) {
      if (free == 0 || !listed.insert(stock).second) continue;
      placing.stocks.push_back(*stock);
      if (free < need.count) placing.mixed.emplace(stock->node, name_of(stock->product));
    }
  }
  // A node whose cards have no name may have the ones that are asked for.
  for (const Stock& stock : stocks) {
    if (!stock.product && !need.type.empty() && is_in_catalogue(need) && placing.stocks.empty() &&
        stock.counts.free_whole >= Fraction(need.count))
      unknown.push_back(stock.node->name.str());
  }
  if (!unknown.empty()) {
    notes.incomplete({"room-unknown"}, "{} may fit on {}, but the input does not say what is free there",
                     placer.describe_need(), describe_hosts(unknown));
  }
  placing.is_refused = placing.stocks.empty() && unknown.empty();
  if (!placing.is_refused) return placing;
  const auto opening = placer.first_opening();
  notes.warn({"no-node-fits"}, "no node has room for {}; {}{}", placer.describe_need(), placer.describe_nearest(),
             opening ? fmt::format("; time limits free enough GPUs on {} by {}", opening->second.str(),
                                   zone.format(opening->first, "%Y-%m-%d %H:%M %Z"))
                     : "");
  return placing;
}

void warn_if_no_node(const Need& need, std::span<const Cluster> clusters, const HostTable& hosts, Instant now,
                     Notes& notes) {
  for (const Cluster& cluster : clusters) {
    if (!cluster.topics.has(Topic::nodes) || traits_of(cluster.platform).is_rented) continue;
    Filter all;
    Notes unused;
    const std::vector<Stock> stocks = take_inventory({&cluster, 1}, hosts, now, all, unused);
    const Placer placer(need, stocks);
    if (std::ranges::any_of(placer.offers(), [&](const Offer& offer) { return placer.fits(offer) != false; })) continue;
    notes.warn({"no-node-fits", cluster.name}, "{}: quotas aside, no single node has room for {}; {}",
               cluster.name.str(), placer.describe_need(), placer.describe_nearest());
  }
}

}  // namespace gpuacct
