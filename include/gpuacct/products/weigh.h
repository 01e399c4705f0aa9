#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "gpuacct/model/node.h"
#include "gpuacct/products/host_table.h"

namespace gpuacct {

/// How it was explained that a node's capacity differs from what its labels and its counts of cards give.
enum class Ruling : std::uint8_t {
  none,
  stale_resource,    ///< Several resources offer the same cards, and the stale ones were left out.
  shared,            ///< There are more units than the node can have cards, so they are replicas.
  other_models,      ///< The labels count one model, and sharing cannot give the rest of the units.
  counted_by_table,  ///< The hostname table's count explains the capacity, and the node's own does not.
  sized_by_table,    ///< Likewise its `profile` or `replicas`.
  // In these cases the difference is not explained, and the pools hold one possible interpretation.
  shared_or_other_models,
  labels_misfit,  ///< The cards, divided as the labels say, do not give the capacity.
  small_memory,   ///< What the labels call a card has the memory of a part of one.
};

/// By vendor. One that has no entry needed no ruling.
using Rulings = std::map<Symbol, Ruling>;

Ruling ruling_for(const Rulings& rulings, Symbol vendor);

/// Reconciles a node's capacity, labels and counts of cards with the hostname table, and returns the corrected pools.
/// No other code does this.
std::vector<Pool> weigh(std::span<const Pool> pools, const std::vector<HostEntry>& table, Rulings& rulings);

}  // namespace gpuacct
