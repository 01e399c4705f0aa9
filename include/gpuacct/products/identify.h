#pragma once

#include <optional>
#include <span>
#include <vector>

#include "gpuacct/model/node.h"
#include "gpuacct/model/product.h"
#include "gpuacct/products/host_table.h"
#include "gpuacct/products/weigh.h"

namespace gpuacct {

/// One of a scheduler's units, identified: its product, and how much of a card it is.
struct Gpu {
  std::optional<Product> product;
  ProductSource source = ProductSource::unknown;
  Cut cut;
  /// The part of a card that one unit is. Nothing where sharing is evident but its size is not.
  std::optional<Fraction> worth = Fraction(1);
  Symbol profile;
  bool overlay = false;
  bool sized_by_table = false;
  bool replicas_unused = false;  ///< The table has `replicas` without a `profile`, which does not apply to this unit.
  bool table_overruled = false;  ///< The table divides the node's cards, and its capacity shows that they are whole.
  /// Only the node's capacity over its cards says that they are shared, and nothing says how.
  bool sharing_inferred = false;
  bool size_rounded = false;       ///< Its size is the node's cards over its capacity, which is no multiple of them.
  bool is_guest = false;           ///< The node is a virtual machine that has only these parts of cards.
  std::int64_t vgpu_replicas = 1;  ///< Units to each virtual GPU of a guest.
  Fraction card_memory_mib;        ///< 0 if unknown.

  /// The same, for a holder who chose a part of the card.
  [[nodiscard]] Gpu with(const Portion& portion) const;
  /// The cards that `units` of these are. No units are no cards, even of an unknown size.
  [[nodiscard]] std::optional<Fraction> cards(const Fraction& units) const;
  /// True if the two are counted and priced alike, whatever named them.
  [[nodiscard]] bool is_like(const Gpu& other) const {
    return product == other.product && profile == other.profile && worth == other.worth;
  }
  friend bool operator==(const Gpu&, const Gpu&) = default;
};

/// Units of one kind, resolved.
struct Share {
  Gpu gpu;
  Fraction units;

  [[nodiscard]] std::optional<Fraction> cards() const { return gpu.cards(units); }
};

/// What is known of one node at one instant.
struct Evidence {
  std::span<const Pool> pools;  ///< As `weigh` gives them.
  /// What the node offered when it was last, and next, seen with its labels.
  std::span<const Pool> before;
  std::span<const Pool> after;
  std::vector<HostEntry> table;
  /// The units that it offered when it last offered any, or else when it first did.
  std::int64_t last_capacity = 0;
  std::int64_t greatest_capacity = 0;  ///< The most that it has offered until now.
  Rulings rulings;
  bool is_undated = false;  ///< `pools` were seen at another time, and are the best that is known of this one.
};

/// Names the product (reported, then the hostname table, then inferred) and works out what the unit is worth.
Gpu identify(const Unit& unit, const Evidence& evidence);

/// What two units have in common, for a unit that may be either, as in a job on two nodes.
Gpu either(const Gpu& left, const Gpu& right);

/// The entries of `table` that can be about this unit.
std::vector<HostEntry> entries_for(const Unit& unit, const std::optional<Product>& product,
                                   const std::vector<HostEntry>& table);

}  // namespace gpuacct
