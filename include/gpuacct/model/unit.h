#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/base/fraction.h"
#include "gpuacct/base/symbol.h"

namespace gpuacct {

/// How several holders share one device.
enum class Sharing : std::uint8_t { none, replica, shard, mps, vgpu };

std::string to_string(Sharing sharing);
std::optional<Sharing> parse_sharing(std::string_view word);

/// The profile of a MIG slice whose size is not known.
Symbol unsized_mig();

/// A name with the MIG profile in it taken apart: `a100_3g.20gb` is `a100` and `3g.20gb`.
struct MigName {
  std::string rest;
  Symbol profile;  ///< In lower case, with a `+me` kept. Empty if the name has none.
};
MigName split_mig(std::string_view name);

/// How a card is divided into the units that a scheduler hands out: first into MIG slices, then among sharers. If a
/// step is not `stated`, other evidence may settle it; without any, the card is undivided at that step.
struct Cut {
  Symbol mig;
  bool mig_stated = false;
  Sharing sharing = Sharing::none;
  std::int64_t sharers = 1;  ///< Units per device; 0 if it is shared and the number is not known.
  bool sharing_stated = false;

  static Cut whole() { return {.mig_stated = true, .sharing_stated = true}; }
  static Cut slice(Symbol profile) { return {.mig = profile, .mig_stated = true, .sharing_stated = true}; }
  /// A count of 0 means that the device is shared among an unknown number of units.
  void share(Sharing how, std::int64_t count);

  [[nodiscard]] bool is_whole() const { return mig.empty() && sharing == Sharing::none; }
  [[nodiscard]] bool is_settled() const { return mig_stated && sharing_stated; }
  /// The `profile` column: the kind of sharing, else the MIG profile, else nothing.
  [[nodiscard]] Symbol profile() const;

  friend auto operator<=>(const Cut&, const Cut&) = default;
};

/// What a platform says about one kind of unit, in its own words. `products` works out the rest.
struct Unit {
  Symbol resource;  ///< What is asked for: `nvidia.com/gpu`, `gpu`, `shard`.
  Symbol type;      ///< Tells apart several kinds of one resource. A request without one may get any of them.
  Symbol product;   ///< The product as the platform names it.
  Symbol hint;      ///< Something that implies a product: an instance type or a PCI id (`10de:20b0`).
  Symbol vendor;    ///< The PCI vendor id, if the resource tells it. Evidence for another vendor's product is ignored.
  Cut cut;
  /// These units are another way to hand out the cards of the node's other units, not further cards.
  bool overlay = false;
  /// The site's own name for the device, to be looked up in the aliases table. It need not be a GPU at all.
  Symbol alias;

  /// True if a request for this unit can be met by `offered`.
  [[nodiscard]] bool is_met_by(const Unit& offered) const {
    return resource == offered.resource && (type.empty() || type == offered.type);
  }
  friend auto operator<=>(const Unit&, const Unit&) = default;
};

/// The part of a card that each unit of a claim holds, where the holder chooses it. The larger of the two fields
/// counts.
struct Portion {
  Fraction of_card;
  std::int64_t memory_mib = 0;

  friend auto operator<=>(const Portion&, const Portion&) = default;
};

/// Some units of one kind that a workload holds or asks for.
struct Claim {
  Unit unit;
  Fraction units;  ///< Whole, unless several workloads hold one device together.
  std::optional<Portion> portion;

  friend auto operator<=>(const Claim&, const Claim&) = default;
};

Fraction units_of(const std::vector<Claim>& claims);
/// Without shards and MPS, which hand out the cards of other units.
Fraction units_without_overlays(const std::vector<Claim>& claims);

}  // namespace gpuacct
