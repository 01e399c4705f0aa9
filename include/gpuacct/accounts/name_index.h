#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "gpuacct/accounts/tables.h"

namespace gpuacct {

/// Finds invoice lines, or entries of the projects table, by their project or payer in any letter case. Without it a
/// thousand credits would each pass over the lines of a thousand projects. It gives positions, in rising order.
class NameIndex {
 public:
  NameIndex() = default;
  template <typename Thing>
  explicit NameIndex(const std::vector<Thing>& all) {
    for (const Thing& each : all) add(each.project, each.payer);
  }

  void add(Symbol project, const Payer& payer);

  /// Those with that PI, institution or cost code; without a field, those of that project.
  [[nodiscard]] std::span<const std::size_t> named(Symbol name, Symbol Payer::* field = nullptr) const;
  /// All that the holders have, or the one `holder` among them has, and perhaps others too.
  [[nodiscard]] std::vector<std::size_t> candidates(const Holders& holders, Symbol holder = {}) const;

 private:
  std::array<std::unordered_map<std::string, std::vector<std::size_t>>, 4> by_field_;
  std::size_t size_ = 0;
};

}  // namespace gpuacct
