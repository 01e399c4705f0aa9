#include "gpuacct/revenue/slice_prices.h"

#include <algorithm>
#include <set>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"

namespace gpuacct {
namespace {

std::vector<const MigGeometry*> listed_geometries(const Product& product) {
  return catalogue::is_listed(product) ? catalogue::geometries(product) : std::vector<const MigGeometry*>();
}

/// The profile that is the whole card: it tells geometries apart, and has the card's memory in its name.
const std::string& full_profile(const MigGeometry* geometry) { return geometry->shapes.back().names.front().str(); }

}  // namespace

const std::vector<std::string>& basis_names() {
  static const std::vector<std::string> names{"compute", "memory", "larger"};
  return names;
}

const MigGeometry* geometry_of(const Product& product) {
  const auto all = listed_geometries(product);
  const auto is_alike = [&](const MigGeometry* other) { return full_profile(other) == full_profile(all.front()); };
  return !all.empty() && std::ranges::all_of(all, is_alike) ? all.front() : nullptr;
}

std::vector<Product> splittable_variants(const Product& product) {
  if (geometry_of(product) != nullptr) return {product};
  std::set<Product> variants;
  for (const MigGeometry* geometry : listed_geometries(product)) {
    const auto name = catalogue::read_name(product.name.str() + "-" + upper(after(full_profile(geometry), ".")));
    if (name.product && geometry_of(*name.product) != nullptr) variants.insert(*name.product);
  }
  return {variants.begin(), variants.end()};
}

void require_mig(const Product& product) {
  if (!splittable_variants(product).empty()) return;
  fail("{} {}; MIG is on cards such as the A30, A100, H100, H200 and B200", quote(product.name.str()),
       catalogue::is_listed(product) ? "has no MIG" : "is not in the catalogue");
}

std::vector<Rate> splittable_rates(const RateTable& rates, const std::optional<Product>& only, Instant at) {
  std::vector<Rate> found;
  for (const Rate& rate : rates.rates()) {
    if (rate.gpus == 0 || !rate.is_list_price() || !rate.profile.empty() || !rate.when.contains(at)) continue;
    if (only && rate.product && !rate.product->agrees(*only)) continue;
    const auto product = only && rate.product ? catalogue::narrow(*rate.product, *only) : only ? only : rate.product;
    for (const Product& variant : product ? splittable_variants(*product) : std::vector<Product>()) {
      // A more exact rate for the same variant in the same place hides this one.
      const auto hides = [&](const Rate& other) {
        return other.is_list_price() && other.profile.empty() && other.when.contains(at) && other.product &&
               other.product->covers(variant) &&
               other.product->parts_stated() > (rate.product ? rate.product->parts_stated() : 0) &&
               std::tie(other.cluster, other.platform, other.partition) ==
                   std::tie(rate.cluster, rate.platform, rate.partition);
      };
      if (std::ranges::none_of(rates.rates(), hides)) found.emplace_back(rate).product = variant;
    }
  }
  return found;
}

std::vector<SlicePrice> price_slices(const std::vector<Rate>& rates, Basis basis, const Fraction& premium) {
  std::vector<SlicePrice> prices;
  for (const Rate& rate : rates) {
    const Product product = rate.product.value_or(Product());
    for (const Product& variant : splittable_variants(product)) {
      const MigGeometry& geometry = *geometry_of(variant);
      for (const MigShape& shape : geometry.shapes) {
        SlicePrice& price = prices.emplace_back(SlicePrice{.whole = rate,
                                                           .profile = shape.names.front(),
                                                           .per_card = std::ssize(shape.starts),
                                                           .compute_share = {shape.compute, geometry.compute},
                                                           .memory_share = {shape.memory, geometry.memory},
                                                           .markup = 1 + premium});
        price.whole.product = variant;
        price.share = std::max(basis == Basis::memory ? 0 : price.compute_share,
                               basis == Basis::compute ? 0 : price.memory_share);
      }
    }
  }
  return prices;
}

}  // namespace gpuacct
