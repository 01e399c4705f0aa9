#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "gpuacct/base/symbol.h"

namespace gpuacct {

/// A kind of card, as exactly as it is known: `A100`, `A100-40GB`, `A100-SXM4-40GB`. The catalogue makes them.
struct Product {
  Symbol name;        ///< For display.
  Symbol model;       ///< The family. Outside the catalogue, the name as written.
  Symbol key;         ///< The family in a spelling fit for comparing.
  Symbol form;        ///< Empty if not stated.
  int memory_gb = 0;  ///< 0 if not stated.

  /// True if `other` has the same value for every part that this product states: A100 covers A100-SXM4-40GB.
  [[nodiscard]] bool covers(const Product& other) const;
  /// True if no part that both state differs, so that they may be the same card.
  [[nodiscard]] bool agrees(const Product& other) const;
  [[nodiscard]] int parts_stated() const { return 1 + (form.empty() ? 0 : 1) + (memory_gb == 0 ? 0 : 1); }

  friend auto operator<=>(const Product&, const Product&) = default;
};

/// The evidence that named a product, strongest first.
enum class ProductSource : std::uint8_t { reported, hosts, inferred, unknown };

std::string to_string(ProductSource source);

/// The product's name, or nothing for an unknown one.
inline Symbol name_of(const std::optional<Product>& product) { return product ? product->name : Symbol(); }

}  // namespace gpuacct
