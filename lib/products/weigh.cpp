#include "gpuacct/products/weigh.h"

#include <algorithm>
#include <set>

#include "cards_behind.h"
#include "gpuacct/catalogue/catalogue.h"
#include "stale.h"

namespace gpuacct {
namespace {

/// No server holds more cards than this, so more units are parts of cards.
constexpr std::int64_t most_cards = 16;
/// What HAMi multiplies a node's capacity by, unless it is told otherwise. The labels do not show it.
constexpr std::int64_t hami_splits = 10;

/// Reconciles the capacity of the one resource under which a node offers a vendor's cards.
class CapacityCheck {
 public:
  CapacityCheck(Pool& pool, const std::vector<HostEntry>& table) : pool_(pool), units_(pool.capacity.value_or(0)) {
    if (!pool.unit.product.empty()) product_ = catalogue::read_name(pool.unit.product.str()).product;
    if (const auto own = entries_for(pool.unit, product_, table); own.size() == 1) entry_ = own.front();
    all_entries_ = entries_for(pool.unit, std::nullopt, table);
  }

  /// `others` gets a pool for each further model.
  Ruling weigh(std::vector<Pool>& others) {
    const Cut& cut = pool_.unit.cut;
    if (has_small_memory()) return takes_division() ? Ruling::sized_by_table : Ruling::small_memory;
    if (takes_lesser_count()) return Ruling::sized_by_table;
    if (gives_capacity(cut, pool_.cards) && !pool_.sharing_inferred) {
      if (cut.is_whole()) pool_.unit.cut = Cut::whole();
      return Ruling::none;
    }
    const bool has_surplus = cut.is_whole() && cut.sharing_stated && pool_.cards > 0 && pool_.cards < units_;
    const bool misfits = !has_surplus && labels_misfit();
    const bool is_in_doubt = has_surplus || misfits || pool_.sharing_inferred || !cut.sharing_stated;
    if (is_in_doubt && takes_division()) return Ruling::sized_by_table;
    if ((has_surplus || pool_.sharing_inferred) && takes_models(others)) return Ruling::sized_by_table;
    if (const Ruling ruling = takes_count(has_surplus || misfits); ruling != Ruling::none) return ruling;
    if (has_surplus) return explain_surplus(others);
    return misfits ? Ruling::labels_misfit : Ruling::none;
  }

 private:
  [[nodiscard]] bool gives_capacity(const Cut& cut, std::optional<std::int64_t> cards) const {
    const auto slices = slices_per_card(product_, cut.mig);
    return cards && slices && Fraction(*cards) * *slices * cut.sharers == units_;
  }

  /// A slice has half of a card's memory at most. Cards that cannot be sliced come in too many sizes to tell.
  [[nodiscard]] bool has_small_memory() const {
    if (!pool_.unit.cut.is_whole() || pool_.memory_mib == 0 || !product_) return false;
    return pool_.memory_mib * 100 <= std::int64_t{55} * 1024 * product_->memory_gb &&
           !catalogue::geometries(product_).empty();
  }

  /// True if the labels' division does not give the capacity. Losing whole cards is allowed, but exactly one unit for
  /// each card means that they are no longer divided.
  [[nodiscard]] bool labels_misfit() const {
    const Cut& cut = pool_.unit.cut;
    const auto slices = slices_per_card(product_, cut.mig);
    if (cut.sharers == 0 || !slices || cut.is_whole()) return false;
    if (units_ % cut.sharers != 0) return true;
    const std::int64_t devices = units_ / cut.sharers;
    std::optional<std::int64_t> cards = pool_.cards;
    if (!cards && entry_ && cut.mig.empty()) cards = entry_->gpus;
    if (pool_.cards && Fraction(*pool_.cards) * *slices < devices) return true;
    if (pool_.devices == devices) return false;
    if (pool_.devices && (devices > *pool_.devices || devices % *slices != 0)) return true;
    if (pool_.devices && !cards) cards = (*pool_.devices + *slices - 1) / *slices;
    return cards == units_ && (*slices > 1 || cut.sharers > 1);
  }

  void settle(const Cut& cut, std::optional<std::int64_t> cards) {
    pool_.unit.cut = cut;
    pool_.unit.cut.mig_stated = pool_.unit.cut.sharing_stated = true;
    pool_.cards = cards;
    pool_.devices.reset();
    pool_.sharing_inferred = false;
  }

  /// Where the node's own counts differ, the entry's `gpus` may pick a lesser one, if the units divide evenly by it.
  bool takes_lesser_count() {
    if (!entry_ || !entry_->gpus || entry_->gpus >= pool_.cards || !pool_.unit.cut.mig.empty()) return false;
    const std::int64_t cards = *entry_->gpus;
    const auto is_it = [&](const CardCount& count) {
      return !count.of_parts && !count.of_one_model && count.number == cards;
    };
    if (std::ranges::none_of(pool_.counts, is_it) || units_ <= cards || units_ % cards != 0) return false;
    Cut cut = entry_->cut;
    if (cut == Cut()) cut.share(Sharing::replica, units_ / cards);
    if (!gives_capacity(cut, cards)) return false;
    settle(cut, cards);
    return true;
  }

  /// The entry's `profile` and `replicas` hold if they explain the capacity exactly: alone, or else with what the
  /// labels say of the other kind of division.
  bool takes_division() {
    if (!entry_ || entry_->cut == Cut() || entry_->cut.sharers == 0) return false;
    const Cut& stated = entry_->cut;
    if (stated.sharing == Sharing::vgpu && has_small_memory()) {
      settle(stated, std::nullopt);
      pool_.devices = units_;
      return true;
    }
    const std::optional<std::int64_t> cards = entry_->gpus ? entry_->gpus : pool_.cards;
    Cut joined = pool_.unit.cut;
    if (!stated.mig.empty()) joined.mig = stated.mig;
    if (stated.sharing_stated) joined.share(stated.sharing, stated.sharers);
    for (const Cut& cut : {stated, joined}) {
      if (!gives_capacity(cut, cards)) continue;
      settle(cut, cards);
      return true;
    }
    return false;
  }

  /// The entry's `gpus` holds if it explains the capacity with the labels' division, or as whole cards where sharing
  /// was only inferred. If it confirms the node's own count, further units are replicas.
  Ruling takes_count(bool is_disputed) {
    if (!entry_ || !entry_->gpus || !pool_.cards) return Ruling::none;
    const std::int64_t cards = *entry_->gpus;
    Cut cut = pool_.unit.cut;
    if (cards != pool_.cards && gives_capacity(cut, cards)) {
      const bool was_open = !cut.sharing_stated;
      if (was_open && entry_->cut != Cut()) return Ruling::none;
      settle(cut, cards);
      return Ruling::counted_by_table;
    }
    if (pool_.sharing_inferred && cards == units_) {
      settle(Cut::whole(), cards);
      return Ruling::sized_by_table;
    }
    const bool has_more = cards == pool_.cards && units_ % cards == 0 && units_ / cards > cut.sharers;
    if (!is_disputed || !has_more || !cut.mig.empty() || entry_->cut != Cut()) return Ruling::none;
    const bool was_whole = cut.is_whole();
    cut.share(was_whole ? Sharing::replica : cut.sharing, units_ / cards);
    settle(cut, cards);
    pool_.sharing_inferred = was_whole;
    return Ruling::sized_by_table;
  }

  /// The table has an entry for each model, and together they count the units.
  bool takes_models(std::vector<Pool>& others) {
    std::int64_t cards = 0;
    for (const HostEntry& entry : all_entries_) cards += entry.gpus.value_or(0);
    if (all_entries_.size() < 2 || cards != units_ || !entry_ || !entry_->gpus) return false;
    settle(Cut::whole(), entry_->gpus);
    for (const HostEntry& entry : all_entries_) {
      if (entry.product != entry_->product) others.push_back(split_off(entry.gpus.value_or(0), entry.product.name));
    }
    return true;
  }

  Pool split_off(std::int64_t cards, Symbol product) {
    const Unit& unit = pool_.unit;
    pool_.capacity = pool_.capacity.value_or(0) - cards;
    const std::int64_t usable = std::max<std::int64_t>(0, pool_.usable - *pool_.capacity);
    pool_.usable -= usable;
    return {.unit = {.resource = unit.resource, .product = product, .vendor = unit.vendor, .cut = Cut::whole()},
            .capacity = cards,
            .usable = usable};
  }

  /// More whole cards than are counted: they are shared after all, or of a second model that has no labels.
  Ruling explain_surplus(std::vector<Pool>& others) {
    const std::int64_t cards = pool_.cards.value_or(1);
    const std::int64_t ratio = units_ % cards == 0 ? units_ / cards : 0;
    const bool all_are_counted =
        std::ranges::any_of(pool_.counts, [](const CardCount& count) { return !count.of_one_model; });
    if (units_ > most_cards || ratio >= hami_splits || (all_are_counted && ratio > 0)) {
      pool_.unit.cut.share(Sharing::replica, ratio);
      pool_.sharing_inferred = true;
      return Ruling::shared;
    }
    if (all_are_counted) return Ruling::labels_misfit;
    others.push_back(split_off(units_ - cards, {}));
    return ratio > 0 ? Ruling::shared_or_other_models : Ruling::other_models;
  }

  Pool& pool_;
  std::int64_t units_;
  std::optional<Product> product_;
  std::optional<HostEntry> entry_;  ///< The one for this product.
  std::vector<HostEntry> all_entries_;
};

/// True if the pool's counts or replicas come from labels, which can be out of date. Cards that the node lists one by
/// one, and virtual GPUs, need no reconciling.
bool is_from_labels(const Pool& pool) {
  const Cut& cut = pool.unit.cut;
  if (pool.card_memory_mib != 0 || cut.sharing == Sharing::vgpu || (pool.devices && cut.mig.empty())) return false;
  return !pool.counts.empty() || pool.memory_mib != 0 || (cut.sharers > 1 && !pool.unit.product.empty());
}

/// On a node that also has slices, applies the table's `replicas` to units that would otherwise be more whole cards
/// than it has.
bool share_whole_cards(std::span<Pool* const> pools, const HostEntry& entry, std::int64_t cards) {
  const auto whole = std::ranges::find_if(pools, [](const Pool* pool) { return pool->unit.cut.is_whole(); });
  if (whole == pools.end() || entry.cut.sharers < 2 || cards_offered(pools) <= Fraction(cards)) return false;
  const Cut before = (*whole)->unit.cut;
  (*whole)->unit.cut.share(entry.cut.sharing, entry.cut.sharers);
  if (cards_offered(pools) == Fraction(cards)) return true;
  (*whole)->unit.cut = before;
  return false;
}

Ruling weigh_several(std::span<Pool* const> pools, Pool* counted, const std::vector<HostEntry>& table) {
  std::optional<std::int64_t> cards = counted != nullptr ? counted->cards : std::nullopt;
  const std::vector<HostEntry> entries = entries_for(pools.front()->unit, std::nullopt, table);
  std::int64_t in_table = 0;
  for (const HostEntry& entry : entries) in_table += entry.gpus.value_or(0);
  if (cards && in_table != cards && cards_offered(pools) == Fraction(in_table)) {
    counted->cards = in_table;
    return Ruling::counted_by_table;
  }
  if (!cards && in_table > 0) cards = in_table;
  if (cards && entries.size() == 1 && share_whole_cards(pools, entries.front(), *cards)) return Ruling::sized_by_table;
  return drop_stale(pools, cards) ? Ruling::stale_resource : Ruling::none;
}

Ruling weigh_vendor(Symbol vendor, std::vector<Pool>& pools, const std::vector<HostEntry>& table) {
  std::vector<Pool*> offered;
  Pool* counted = nullptr;
  for (Pool& pool : pools) {
    if (pool.unit.vendor != vendor || pool.unit.overlay) continue;
    if (pool.capacity > 0) offered.push_back(&pool);
    if (!pool.counts.empty()) counted = &pool;
  }
  if (offered.empty()) return Ruling::none;
  if (offered.front()->may_be_stale || (offered.size() == 1 && counted != nullptr && counted != offered.front()))
    return weigh_several(offered, counted, table);
  if (offered.size() > 1 || !is_from_labels(*offered.front())) return Ruling::none;
  std::vector<Pool> others;
  const Ruling ruling = CapacityCheck(*offered.front(), table).weigh(others);
  std::ranges::move(others, std::back_inserter(pools));
  return ruling;
}

}  // namespace

Ruling ruling_for(const Rulings& rulings, Symbol vendor) {
  const auto found = rulings.find(vendor);
  return found == rulings.end() ? Ruling::none : found->second;
}

std::vector<Pool> weigh(std::span<const Pool> pools, const std::vector<HostEntry>& table, Rulings& rulings) {
  std::vector<Pool> weighed(pools.begin(), pools.end());
  std::set<Symbol> vendors;
  for (const Pool& pool : pools) {
    if (!pool.unit.vendor.empty()) vendors.insert(pool.unit.vendor);
  }
  for (const Symbol vendor : vendors) {
    if (const Ruling ruling = weigh_vendor(vendor, weighed, table); ruling != Ruling::none) rulings[vendor] = ruling;
  }
  return weighed;
}

}  // namespace gpuacct
