#pragma once

#include <map>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "gpuacct/base/hash.h"
#include "kubernetes/resources.h"
#include "metrics.h"

namespace gpuacct::prometheus {

using Spans = std::vector<const RequestSpan*>;

/// What a pod asks for at one instant.
struct Size {
  const Request* request = nullptr;
  std::vector<Witness> left_out;    ///< Its resources that are not counted, without place or time.
  std::optional<Witness> at_least;  ///< Why it may ask for more than `request`.
};

/// Turns the series in force for a pod at one instant into its request.
class Sizer {
 public:
  std::unordered_map<Symbol, std::set<Unit>> requested;  ///< By node.
  /// By node, when a pod on it chose its part of a card, as under HAMi.
  std::map<Symbol, IntervalSet> portioned;

  explicit Sizer(const RequestsByInput& requests);

  const Size& size(const Spans& spans);

 private:
  using Amounts = std::map<Symbol, Fraction>;
  using Containers = std::map<std::pair<Role, Symbol>, Amounts>;

  /// What the series leave open about init containers, taken the way that makes the request largest.
  enum class Assume : std::uint8_t { nothing, sidecars_start_first, all_are_sidecars };

  struct KeyHash {
    std::size_t operator()(const std::vector<std::uint32_t>& key) const {
      std::size_t hash = 0;
      for (const std::uint32_t part : key) hash = hash_of(hash, part);
      return hash;
    }
  };

  [[nodiscard]] Size work_out(const Spans& spans) const;
  [[nodiscard]] Request add_up(const Containers& containers, Symbol product, Assume assume) const;

  std::unordered_map<Symbol, kubernetes::Resource> resources_;
  std::unordered_map<Symbol, Witness> left_out_;
  std::vector<std::uint32_t> key_;
  std::unordered_map<std::vector<std::uint32_t>, Size, KeyHash> known_;
};

}  // namespace gpuacct::prometheus
