#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "gpuacct/base/fraction.h"
#include "gpuacct/base/symbol.h"

namespace gpuacct {

/// One profile of one product.
struct MigShape {
  std::vector<Symbol> names;  ///< The usual name first.
  int compute = 0;            ///< Compute slices.
  int memory = 0;             ///< Memory slices.
  std::vector<int> starts;    ///< The memory slices at which an instance may begin.
};

/// How one product can be split.
struct MigGeometry {
  int compute = 0;
  int memory = 0;
  std::vector<MigShape> shapes;  ///< Smallest first.

  /// Also for a variant (`1g.5gb+me`) and a compute instance (`1c.3g.20gb`). Null if the product has no such profile.
  [[nodiscard]] const MigShape* find(Symbol profile) const;
};

/// The compute slices that a profile's name states: 3 for `3g.20gb`, 1 for `1c.3g.20gb`.
int compute_slices(Symbol profile);

/// The instances on one card.
using MigLayout = std::vector<const MigShape*>;

/// Legal layouts that hold these instances on the fewest cards.
std::vector<MigLayout> pack(const MigGeometry& geometry, const std::map<const MigShape*, std::int64_t>& instances);

/// The fewest cards that hold these slices; nothing if the geometry lacks one of the profiles.
std::optional<std::int64_t> fewest_cards(const MigGeometry& geometry, const std::map<Symbol, std::int64_t>& slices);

}  // namespace gpuacct
