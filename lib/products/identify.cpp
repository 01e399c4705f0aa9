#include "gpuacct/products/identify.h"

#include <algorithm>

#include "gpuacct/catalogue/catalogue.h"

namespace gpuacct {
namespace {

std::optional<Product> product_named(Symbol name) {
  return name.empty() ? std::nullopt : catalogue::read_name(name.str()).product;
}

bool is_of_vendor(const Product& product, const Unit& unit) {
  const Symbol vendor = catalogue::vendor_of(product);
  return unit.vendor.empty() || vendor.empty() || vendor == unit.vendor;
}

/// The unit's cut. If the platform states no MIG profile, the one in the product's name is used.
Cut cut_of(const Unit& unit) {
  Cut cut = unit.cut;
  if (cut.mig_stated || !cut.mig.empty() || unit.product.empty()) return cut;
  cut.mig = catalogue::read_name(unit.product.str()).mig;
  cut.mig_stated = !cut.mig.empty() && cut.mig != unsized_mig();
  return cut;
}

/// The parts on which two cuts agree.
Cut common_cut(Cut left, const Cut& right) {
  if (left.mig != right.mig) left.mig = unsized_mig();
  left.mig_stated = left.mig_stated && right.mig_stated;
  left.sharing_stated = left.sharing_stated && right.sharing_stated;
  if (left.sharing != right.sharing || left.sharers != right.sharers)
    left.share(std::max(left.sharing, right.sharing), 0);
  return left;
}

/// The pools of a node from which a unit may have come, taken together.
struct Offer {
  int pools = 0;
  std::optional<Product> product;
  bool several_products = false;
  bool same_type = true;
  Cut cut;
  Pool first;
};

Offer offer_for(const Unit& unit, std::span<const Pool> pools) {
  const bool is_a_pool = std::ranges::any_of(pools, [&](const Pool& pool) { return &pool.unit == &unit; });
  Offer offer;
  std::optional<Product> named;
  for (const Pool& pool : pools) {
    if (is_a_pool ? &pool.unit != &unit : !unit.is_met_by(pool.unit)) continue;
    const auto product = product_named(pool.unit.product);
    if (offer.pools++ == 0) offer.first = pool;
    offer.product = offer.pools == 1 ? product : catalogue::common(offer.product, product);
    offer.cut = offer.pools == 1 ? cut_of(pool.unit) : common_cut(offer.cut, cut_of(pool.unit));
    offer.same_type = offer.same_type && pool.unit.type == unit.type;
    offer.several_products = offer.several_products || (named && product && !named->agrees(*product));
    if (product) named = product;
  }
  return offer;
}

/// Slices and shards that name no model are of the one model that the node's other units name.
std::optional<Product> product_of_siblings(const Unit& unit, const Cut& cut, std::span<const Pool> pools) {
  if (cut.mig.empty() && !unit.overlay) return std::nullopt;
  std::optional<Product> found;
  for (const Pool& pool : pools) {
    const auto product = product_named(pool.unit.product);
    if (!product || pool.unit.vendor != unit.vendor) continue;
    if (!unit.overlay && catalogue::geometries(product).empty()) continue;
    found = found ? catalogue::common(*found, *product) : product;
    if (!found) break;
  }
  return found;
}

/// The first evidence names the product; later evidence that agrees may narrow it.
void consider(Gpu& gpu, const std::optional<Product>& product, ProductSource source) {
  if (!product) return;
  if (!gpu.product) gpu.source = source;
  gpu.product = gpu.product ? catalogue::narrow(*gpu.product, *product) : product;
}

/// Takes from `evidence` the parts of `cut` that are still open.
void fill(Cut& cut, const Cut& evidence) {
  if (!cut.mig_stated && (evidence.mig_stated ? cut.mig.empty() || !evidence.mig.empty() : cut.mig.empty())) {
    cut.mig = evidence.mig;
    cut.mig_stated = evidence.mig_stated;
  }
  if (cut.sharing_stated) return;
  if (evidence.sharing != Sharing::none) {
    const bool keeps_kind = cut.sharing != Sharing::none && cut.sharing != Sharing::replica;
    cut.share(keeps_kind ? cut.sharing : evidence.sharing, evidence.sharers);
  } else if (cut.sharing == Sharing::none) {
    cut.sharing_stated = evidence.sharing_stated;
  }
}

std::optional<Fraction> worth_of(const Cut& cut, const std::optional<Product>& product) {
  const auto device = cut.mig.empty() ? std::optional<Fraction>(1) : catalogue::mig_share(product, cut.mig);
  return device && cut.sharers != 0 ? std::optional(*device / cut.sharers) : std::nullopt;
}

/// How many whole units one card gives.
std::optional<Fraction> units_per_card(const Cut& cut, const std::optional<Product>& product) {
  const std::optional<Fraction> worth = worth_of(cut, product);
  return worth ? std::optional((1 / *worth).floor()) : std::nullopt;
}

/// A device that the platform hands out undivided, without saying whether it is a card or a slice.
bool is_opaque_device(const Unit& unit) {
  return !unit.cut.mig_stated && unit.cut.sharing_stated && unit.cut.sharing == Sharing::none;
}

/// Applies the table's `profile` to such devices and to their shards or MPS shares. If the node lists its slices under
/// a type of their own, its other devices are whole cards.
void describe_devices(Gpu& gpu, const Unit& unit, const HostEntry& entry, std::span<const Pool> pools) {
  const auto any_pool = [&](const auto& test) { return std::ranges::any_of(pools, test, &Pool::unit); };
  const bool has_one_type = std::ranges::count_if(pools, [](const Pool& pool) { return !pool.unit.overlay; }) == 1;
  const auto is_other_slice = [&](const Unit& other) {
    if (other.overlay || cut_of(other).mig.empty()) return false;
    return cut_of(other).mig_stated || (!has_one_type && other.type != unit.type);
  };
  if (!gpu.cut.mig_stated && !entry.cut.mig.empty() && !any_pool(is_other_slice)) {
    gpu.cut.mig = entry.cut.mig;
    gpu.cut.mig_stated = entry.cut.mig_stated;
  }
  const bool of_any_kind = entry.cut.sharing == Sharing::replica;
  if (unit.overlay) {
    if (!gpu.cut.sharing_stated && (of_any_kind || entry.cut.sharing == gpu.cut.sharing))
      gpu.cut.share(gpu.cut.sharing, entry.cut.sharers);
  } else if (entry.bare_replicas) {
    gpu.replicas_unused = !any_pool([](const Unit& u) { return u.overlay; });
  } else if (of_any_kind) {
    gpu.cut.share(Sharing::replica, entry.cut.sharers);
  }
}

/// Applies the table's `profile` and `replicas`. An entry for one kind of sharing does not size another kind.
void fill_from_table(Gpu& gpu, const Unit& unit, const HostEntry& entry, std::span<const Pool> pools) {
  if (unit.overlay || is_opaque_device(unit)) return describe_devices(gpu, unit, entry, pools);
  Cut& cut = gpu.cut;
  const Cut& stated = entry.cut;
  if (gpu.is_guest && stated.sharing != Sharing::vgpu && cut.sharing == Sharing::vgpu) return;
  const bool is_specific = cut.sharing != Sharing::none && cut.sharing != Sharing::replica;
  if (is_specific && stated.sharing != Sharing::replica && stated.sharing != cut.sharing) return;
  if (stated.mig.empty() && stated.sharing != Sharing::none && !cut.mig_stated) cut.mig = {};
  fill(cut, stated);
}

/// True if the node's capacity still fits the layout that it had in `side`. Losing whole cards does not count as a
/// change.
bool has_layout_of(const Offer& side, const Offer& now) {
  const std::int64_t present = now.pools == 1 ? now.first.capacity.value_or(0) : 0;
  const std::int64_t then = side.pools == 1 ? side.first.capacity.value_or(0) : 0;
  if (present == 0 || then == 0 || present == then) return true;
  const auto per_card = units_per_card(side.cut, side.product);
  return present < then && per_card && (present / *per_card).is_whole();
}

/// Sizes units by the node's capacity over its cards.
void size_by_capacity(Gpu& gpu, std::int64_t capacity, const Fraction& cards) {
  Cut& cut = gpu.cut;
  Fraction devices = cards;
  if (!cut.mig.empty() && cut.mig != unsized_mig()) {
    const auto geometries = catalogue::geometries(gpu.product);
    const auto fits =
        std::ranges::find_if(geometries, [&](const MigGeometry* g) { return g->find(cut.mig) != nullptr; });
    if (fits == geometries.end()) return;
    devices = cards * std::ssize((*fits)->find(cut.mig)->starts);
  } else if (cut.mig_stated && !cut.mig.empty()) {
    return;
  } else {
    cut.mig = {};
  }
  if (capacity <= devices) {
    cut.sharing_stated = cut.sharing == Sharing::none;
    cut.mig_stated = cut.mig_stated || cut.mig.empty();
    return;
  }
  const Fraction sharers = capacity / devices;
  gpu.size_rounded = !sharers.is_whole();
  cut.share(cut.sharing == Sharing::none ? Sharing::replica : cut.sharing, sharers.ceil().to_integer());
  cut.mig_stated = true;
}

/// True if the node offers a unit for each card, or fewer and no whole number of divided cards.
bool shows_whole_cards(const Gpu& divided, std::int64_t capacity, const Fraction& cards) {
  const auto per_card = units_per_card(divided.cut, divided.product);
  if (!per_card || capacity == 0 || capacity > cards) return false;
  return *per_card > 1 && (capacity == cards || !(capacity / *per_card).is_whole());
}

/// True if the entry's cards, divided as it says, give exactly the capacity; or did so before the node lost some of
/// them.
bool shows_layout_of(const HostEntry& entry, const std::optional<Product>& product, std::int64_t capacity,
                     std::int64_t greatest) {
  const auto per_card = units_per_card(entry.cut, product);
  if (!per_card || !entry.gpus || capacity <= *entry.gpus) return false;
  const Fraction full = *per_card * *entry.gpus;
  return capacity == full || (greatest == full && (capacity / *per_card).is_whole());
}

void size(Gpu& gpu, const Unit& unit, const Offer& now, const Evidence& evidence,
          const std::optional<catalogue::Implied>& implied) {
  if (!unit.overlay && now.pools > 0 && ruling_for(evidence.rulings, unit.vendor) == Ruling::sized_by_table) {
    gpu.cut = now.cut;
    gpu.sized_by_table = true;
    gpu.sharing_inferred = now.first.sharing_inferred;
    return;
  }
  const Offer before = offer_for(unit, evidence.before);
  const Offer after = offer_for(unit, evidence.after);
  // If the node had the same labels before and after, and they explain its capacity, prefer them to a guess from the
  // capacity.
  if (before.cut == after.cut && before.cut.is_settled() && !now.cut.is_settled() &&
      (has_layout_of(before, now) || has_layout_of(after, now)))
    fill(gpu.cut, before.cut);
  fill(gpu.cut, now.cut);

  const Cut reported = gpu.cut;
  const auto entries = entries_for(unit, gpu.product, evidence.table);
  if (entries.size() == 1) fill_from_table(gpu, unit, entries.front(), evidence.pools);
  std::optional<Fraction> cards = entries.empty() ? std::nullopt : std::optional(Fraction());
  for (const HostEntry& entry : entries) add_known(cards, entry.gpus);
  const bool alone = std::ranges::count_if(evidence.pools, [&](const Pool& pool) {
                       return pool.capacity > 0 && pool.unit.vendor == unit.vendor;
                     }) == 1;
  const std::int64_t capacity = now.pools == 1 && alone ? now.first.capacity.value_or(0) : 0;
  gpu.table_overruled = reported.is_whole() && !unit.overlay && cards && shows_whole_cards(gpu, capacity, *cards);
  if (gpu.table_overruled) gpu.cut = reported;
  // A label without -SHARED or -MIG suggests whole cards. The table and the capacity together overrule it, unless the
  // labels also count the cards.
  const bool are_counted = now.first.cards || before.first.cards || after.first.cards;
  if (gpu.cut.is_whole() && !are_counted && !unit.overlay && !is_opaque_device(unit) && entries.size() == 1 &&
      shows_layout_of(entries.front(), gpu.product, capacity > 0 ? capacity : evidence.last_capacity,
                      evidence.greatest_capacity))
    gpu.cut = entries.front().cut;
  const auto is_open = [&] { return capacity > 0 && !gpu.cut.sharing_stated && gpu.cut.sharing != Sharing::vgpu; };
  if (is_open() && cards > 0) size_by_capacity(gpu, capacity, *cards);
  gpu.sized_by_table = worth_of(gpu.cut, gpu.product) != worth_of(reported, gpu.product);
  if (now.first.cards) cards = *now.first.cards;
  if (!cards && implied && !implied->partial) cards = implied->cards;
  const bool was_whole = gpu.cut.is_whole();
  if (is_open() && cards > 0) size_by_capacity(gpu, capacity, *cards);
  const bool table_says = entries.size() == 1 && entries.front().cut.sharing != Sharing::none;
  gpu.sharing_inferred = (was_whole || now.first.sharing_inferred) && !table_says &&
                         gpu.cut.sharing == Sharing::replica && gpu.cut.mig.empty();

  // A node that was divided when last or next seen may be so now, and must not be billed as whole cards.
  for (const Offer* side : {&before, &after}) {
    if (gpu.cut.is_settled() || !gpu.cut.is_whole() || side->cut.is_whole()) continue;
    if (!side->cut.mig.empty()) gpu.cut.mig = unsized_mig();
    if (side->cut.sharing != Sharing::none) gpu.cut.share(side->cut.sharing, 0);
  }
}

/// The units to each virtual GPU, which a guest may share further; 0 if that is unknown.
std::int64_t replicas_of_vgpu(const Cut& cut, const Pool& pool) {
  if (cut.sharing == Sharing::replica || cut.sharing == Sharing::mps) return cut.sharers;
  const bool is_multiple = pool.devices > 0 && pool.capacity > pool.devices && *pool.capacity % *pool.devices == 0;
  return is_multiple ? *pool.capacity / *pool.devices : 1;
}

/// The product's name may itself say that this is a slice or a virtual GPU; so may the instance type.
void size_by_name(Gpu& gpu, const catalogue::Name& name, const Pool& pool,
                  const std::optional<catalogue::Implied>& implied) {
  Cut& cut = gpu.cut;
  if (cut.mig.empty()) cut.mig = name.mig;
  if (cut.sharing == Sharing::vgpu && cut.sharing_stated) return;
  const std::int64_t replicas = replicas_of_vgpu(cut, pool);
  if (gpu.is_guest) gpu.vgpu_replicas = replicas;
  if (!name.mig.empty() && cut.sharing == Sharing::vgpu)
    cut.share(replicas > 1 ? Sharing::replica : Sharing::none, replicas);
  const bool partial = implied && implied->partial;
  if ((name.vgpu_gb == 0 && !partial) || !cut.mig.empty()) return;
  std::int64_t sharers = name.vgpu_gb != 0 && gpu.product ? gpu.product->memory_gb / name.vgpu_gb : 0;
  if (sharers == 0 && partial && implied->cards) sharers = (1 / *implied->cards).to_integer();
  // Only a guest shares its virtual GPUs further. On a host, the replicas are the virtual GPUs.
  cut.share(Sharing::vgpu, sharers * (gpu.is_guest ? replicas : 1));
}

/// The pool whose labels describe the unit. While a node has no labels, it is the pool that it had before and after.
Pool labelled_pool(const Unit& unit, const Offer& now, const Evidence& evidence) {
  if (!now.first.unit.product.empty() || evidence.before.empty()) return now.first;
  const Offer before = offer_for(unit, evidence.before);
  const Offer after = offer_for(unit, evidence.after);
  const bool is_same = before.first.unit.product == after.first.unit.product && has_layout_of(before, now);
  return is_same && before.pools == 1 ? before.first : now.first;
}

}  // namespace

std::vector<HostEntry> entries_for(const Unit& unit, const std::optional<Product>& product,
                                   const std::vector<HostEntry>& table) {
  std::vector<HostEntry> fitting = table;
  std::erase_if(fitting, [&](const HostEntry& entry) {
    return !is_of_vendor(entry.product, unit) ||
           (product && !catalogue::narrow(*product, entry.product).agrees(entry.product));
  });
  return fitting;
}

Gpu identify(const Unit& unit, const Evidence& evidence) {
  const Offer now = offer_for(unit, evidence.pools);
  const Symbol hint = unit.hint.empty() ? now.first.unit.hint : unit.hint;
  auto implied = hint.empty() ? std::nullopt : catalogue::implied_by(hint.str());
  if (implied && !is_of_vendor(implied->product, unit)) implied.reset();

  Gpu gpu{.cut = cut_of(unit), .overlay = unit.overlay};
  consider(gpu, product_named(unit.product), ProductSource::reported);
  if (now.same_type) consider(gpu, now.product, ProductSource::reported);
  if (const auto entries = entries_for(unit, gpu.product, evidence.table); !entries.empty() && !now.several_products) {
    std::optional<Product> product = entries.front().product;
    for (const HostEntry& entry : entries) product = catalogue::common(product, entry.product);
    consider(gpu, product, ProductSource::hosts);
  }
  if (implied) consider(gpu, implied->product, ProductSource::inferred);
  consider(gpu, now.product, ProductSource::inferred);
  if (!gpu.product) {
    consider(gpu, product_of_siblings(unit, now.pools > 0 ? now.cut : unit.cut, evidence.pools),
             ProductSource::inferred);
  }
  const auto earlier = offer_for(unit, evidence.before).product;
  if (earlier == offer_for(unit, evidence.after).product) consider(gpu, earlier, ProductSource::inferred);

  const Pool labelled = labelled_pool(unit, now, evidence);
  const Symbol named = unit.product.empty() ? labelled.unit.product : unit.product;
  const catalogue::Name name = named.empty() ? catalogue::Name() : catalogue::read_name(named.str());
  // A host has more virtual GPUs than cards, while a guest takes each of its own for a card.
  const bool counts_each = labelled.devices || (labelled.cards > 0 && labelled.cards >= labelled.capacity);
  gpu.is_guest = (implied && implied->partial) || (counts_each && (name.vgpu_gb != 0 || !name.mig.empty()));
  size(gpu, unit, now, evidence, implied);
  size_by_name(gpu, name, labelled, implied);
  gpu.is_guest = gpu.is_guest || (labelled.devices && gpu.cut.sharing == Sharing::vgpu);
  gpu.worth = worth_of(gpu.cut, gpu.product);
  gpu.profile = gpu.cut.profile();
  gpu.card_memory_mib = now.first.card_memory_mib;
  if (gpu.card_memory_mib.is_zero() && gpu.cut.mig.empty() && !gpu.is_guest) gpu.card_memory_mib = labelled.memory_mib;
  if (gpu.card_memory_mib.is_zero() && gpu.product) gpu.card_memory_mib = std::int64_t{1024} * gpu.product->memory_gb;
  return gpu;
}

Gpu either(const Gpu& left, const Gpu& right) {
  Gpu gpu = left;
  gpu.product = catalogue::common(left.product, right.product);
  gpu.source = gpu.product ? std::max(left.source, right.source) : ProductSource::unknown;
  gpu.cut = common_cut(left.cut, right.cut);
  gpu.profile = gpu.cut.profile();
  if (left.worth != right.worth) gpu.worth.reset();
  gpu.sized_by_table = left.sized_by_table || right.sized_by_table;
  gpu.table_overruled = left.table_overruled || right.table_overruled;
  gpu.replicas_unused = left.replicas_unused && right.replicas_unused;
  return gpu;
}

Gpu Gpu::with(const Portion& portion) const {
  Gpu part = *this;
  part.worth.reset();
  part.sharing_inferred = false;
  if (portion.memory_mib == 0 || !card_memory_mib.is_zero()) {
    const Fraction of_memory = portion.memory_mib == 0 ? 0 : portion.memory_mib / card_memory_mib;
    part.worth = std::min<Fraction>(1, std::max(portion.of_card, of_memory));
  }
  part.profile = part.worth == 1 ? Symbol() : Symbol(to_string(Sharing::replica));
  return part;
}

std::optional<Fraction> Gpu::cards(const Fraction& units) const {
  if (units.is_zero()) return units;
  return worth ? std::optional(units * *worth) : std::nullopt;
}

}  // namespace gpuacct
