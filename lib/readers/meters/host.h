#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "meters.h"

namespace gpuacct::meters {

/// What one output of nvidia-smi says of a card.
struct Card {
  std::string index;
  std::string uuid;
  Symbol name;
  Symbol pci_id;
  bool mig_on = false;
  std::vector<Symbol> slices;
};

/// A host that no scheduler runs. nvidia-smi does not name it, so its one node has the cluster's name.
class Host final : public Meters {
 public:
  static constexpr Platform platform = Platform::host;

  /// The cards of one input. They are matched with those of others by UUID, or else by index.
  void add_cards(const std::string& input, std::vector<Card> cards);

  void absorb(Draft& other) override;
  void finish(Cluster& cluster, Batch& batch, const ReadOptions& options) override;

 private:
  [[nodiscard]] std::vector<Card> cards(Notes& notes) const;

  std::multimap<std::string, std::vector<Card>> listings_;  ///< By the input's name.
};

}  // namespace gpuacct::meters
