#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpuacct/base/notes.h"
#include "gpuacct/billing/rates.h"
#include "gpuacct/catalogue/mig.h"

namespace gpuacct {

/// Which share of the card a slice pays for.
enum class Basis : std::uint8_t { compute, memory, larger };

/// In the order of Basis.
const std::vector<std::string>& basis_names();

/// One profile of one product, priced from the rate for the whole card.
struct SlicePrice {
  Rate whole;  ///< With the product as exactly as the geometry needs it.
  Symbol profile;
  std::int64_t per_card = 0;
  Fraction compute_share;
  Fraction memory_share;
  Fraction share;   ///< The one that the basis picks.
  Fraction markup;  ///< 1 plus the premium.

  [[nodiscard]] Fraction card_rate() const { return whole.price.per_hour / whole.gpus; }
  /// To four decimals.
  [[nodiscard]] Fraction price_at(const Fraction& part) const { return (card_rate() * part * markup).rounded(4); }
  [[nodiscard]] Fraction price() const { return price_at(share); }
  /// What a card earns when it is sold out as this profile, against what it earns whole.
  [[nodiscard]] Fraction yield() const { return share * markup * per_card; }
};

/// How `product` is split; null if it cannot be, or if that depends on what is not known of it.
const MigGeometry* geometry_of(const Product& product);
/// `product`, once for each way in which it may be split: `A100` is `A100-40GB` and `A100-80GB`.
std::vector<Product> splittable_variants(const Product& product);
/// An Error for a product that has no such variant.
void require_mig(const Product& product);

/// The rates for whole cards with MIG that are in force, each with the product made exact enough to split.
std::vector<Rate> splittable_rates(const RateTable& rates, const std::optional<Product>& only, Instant at);

/// Every profile of each rate's product, smallest first.
std::vector<SlicePrice> price_slices(const std::vector<Rate>& rates, Basis basis, const Fraction& premium);

}  // namespace gpuacct
