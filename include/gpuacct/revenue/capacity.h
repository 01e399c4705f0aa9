#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpuacct/billing/terms.h"
#include "gpuacct/model/cluster.h"

namespace gpuacct {

/// What says that a node had its cards, from the best to the worst.
enum class CapacitySource : std::uint8_t { history, snapshot, hosts };

std::string to_string(CapacitySource source);

/// The cards of one product in one node, through a time in which they did not change.
struct Capacity {
  Symbol node;
  Interval when;
  std::optional<Product> product;
  std::optional<Fraction> cards;
  Fraction unavailable;  ///< Those of them that the node did not offer, or that its MIG layout stranded.
  CapacitySource source = CapacitySource::history;
};

/// What a cluster owned in the period. A node without history is taken from a snapshot, ignoring its state, or else
/// from the hostname table.
std::vector<Capacity> capacity_of(const Cluster& cluster, Interval period, const HostTable& hosts);

/// The list price of an hour of one whole card.
std::optional<Fraction> card_rate(const Cluster& cluster, const std::optional<Product>& product, Instant at,
                                  const RateTable& rates);

/// The instants at which a rate begins or ends.
std::vector<Instant> rate_changes(const RateTable& rates);

}  // namespace gpuacct
