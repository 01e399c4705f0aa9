#pragma once

#include <string_view>
#include <vector>

#include "labels.h"

/// One function for each source of node labels. Each only reports what the labels say, and does not compare that with
/// the capacity.
namespace gpuacct::kubernetes {

/// What some labels say of one vendor's cards.
struct Statement {
  Symbol vendor;  ///< Empty if the labels do not tell.
  Symbol product;
  Symbol hint;
  std::vector<CardCount> counts;
  std::int64_t memory_mib = 0;
  std::int64_t parts = 0;  ///< The partitions of each card; 0 if the labels do not tell.
  /// It may be integrated graphics, so it is no fault if the node does not offer it.
  bool may_be_integrated = false;
  bool is_guest = false;  ///< The machine has a part of a card.
};

/// The instance type, and the labels of a cloud, an autoscaler or SkyPilot.
Statement read_provider(const Labels& labels);
/// The labels of AMD's node labeller.
Statement read_amd(const Labels& labels);
/// The labels of Intel's rules for Node Feature Discovery, and of its device plugin.
Statement read_intel(const Labels& labels, const std::vector<Pool>& pools);

/// NVIDIA's labels describe each resource apart, and so do GKE's, so they go straight into the pools.
void apply_nvidia(const Labels& labels, const Statement& provider, std::vector<Pool>& pools);

/// Into how many parts a style such as `cpx_nps4` cuts an AMD card; 0 for any other text.
std::int64_t amd_partitions(std::string_view style, std::string_view product);

/// A pool without a capacity is one whose capacity was not recorded.
inline bool is_offered(const Pool& pool) { return pool.capacity.value_or(1) > 0; }
/// The units to a card, if the capacity is a multiple of the cards; else 0.
std::int64_t units_to_a_card(const Pool& pool, std::optional<std::int64_t> cards);
/// The pool of a resource, which is added if the node has none.
Pool& pool_for(std::vector<Pool>& pools, std::string_view resource);

}  // namespace gpuacct::kubernetes
