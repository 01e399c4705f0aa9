#pragma once

#include <optional>
#include <vector>

#include "gpuacct/model/cluster.h"
#include "gpuacct/products/identify.h"

namespace gpuacct {

/// Cards, as exact shares. Where all four are known, gpus = allocated + free + unavailable.
struct Counts {
  std::optional<Fraction> gpus = Fraction();
  std::optional<Fraction> allocated = Fraction();
  std::optional<Fraction> free = Fraction();
  std::optional<Fraction> unavailable = Fraction();
  std::optional<Fraction> free_whole = Fraction();  ///< Whole cards that a new job could get.
  std::optional<Fraction> units = Fraction();       ///< The scheduler's own count.
  std::optional<Fraction> units_allocated = Fraction();

  Counts& operator+=(const Counts& other);
};

/// A node's pool, resolved, with what is held of it.
struct Supply {
  Pool pool;
  Gpu gpu;
  std::optional<Fraction> held;  ///< Units.
  /// Not always `held` times the unit's worth, since a holder may choose its own part of a card.
  std::optional<Fraction> held_cards;
};

/// The cards of one product in one node.
struct Stock {
  const Cluster* cluster = nullptr;
  const Node* node = nullptr;
  std::optional<Product> product;
  ProductSource source = ProductSource::unknown;
  Symbol machine;
  Counts counts;
  std::vector<Supply> supplies;
  std::optional<Fraction> offered;  ///< The fewest cards that could provide its units.
  /// The whole node's counts. Set if the input says how much of the node is held, but not of which product.
  std::optional<Counts> of_node;
  std::size_t siblings = 0;  ///< The node's other stocks.

  /// True if it has free cards that no job could get, for want of CPUs or memory.
  [[nodiscard]] bool is_stranded() const { return node->room.is_full && counts.free > Fraction(); }
};

/// The whole cards that a new job could get from these of the stock's supplies alone.
std::optional<Fraction> free_whole_among(const Stock& stock, std::vector<Supply> supplies);

/// Adds up stocks. Those of one node must be added one after another.
struct StockSum {
  Counts counts;

  void add(const Stock& stock);

 private:
  const Node* node_ = nullptr;
  std::size_t of_this_node_ = 0;
  Counts before_node_;
};

/// One Stock for each product of the node; none for a node without GPUs.
std::vector<Stock> take_stock(const Cluster& cluster, const Node& node, const HostTable& hosts, Instant at);
/// The same, with the pools of `evidence` in place of the node's.
std::vector<Stock> take_stock(const Cluster& cluster, const Node& node, const Evidence& evidence);

}  // namespace gpuacct
