#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "objects.h"

/// HAMi and Volcano list a node's cards in an annotation, and note on each pod which parts of them it was granted.
namespace gpuacct::kubernetes {

struct ListedCard {
  std::string uuid;
  std::int64_t splits = 0;
  std::int64_t memory_mib = 0;
  Symbol model;
  bool healthy = true;
};

/// `uuid,splits,MiB,...:`, with the model and the health at the given places.
std::vector<ListedCard> read_card_list(std::string_view text, std::size_t model_at, std::size_t health_at);

/// The list replaces what the capacity and labels suggest of the unit's resource.
void register_cards(const std::vector<ListedCard>& cards, const Unit& unit, Symbol witness, NodeObject& object);

/// Adds the pod's grants from an annotation like `GPU-uuid,NVIDIA,3000,30:GPU-uuid,NVIDIA,3000,30:;`. A `;` ends each
/// container.
void read_grants(Value annotations, std::string_view key, PodObject& pod);

}  // namespace gpuacct::kubernetes
