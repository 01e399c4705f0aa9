#pragma once

#include <compare>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gpuacct/model/cluster.h"

namespace gpuacct {

/// The top owner's name, or failing that the holding's own id.
const std::string& owner_name(const Holding& holding);
/// With its kind: `model-server demo-model`.
std::string describe_owner(const Holding& holding);

Symbol workbench_kind();
bool is_workbench(const Owner& owner);
bool is_vm(const Owner& owner);

/// What tells the owners of one cluster apart. It points into the holding.
struct OwnerKey {
  explicit OwnerKey(const Holding& holding)
      : project(holding.project), kind(holding.owner.kind), name(owner_name(holding)) {}

  Symbol project;
  Symbol kind;
  std::string_view name;

  friend auto operator<=>(const OwnerKey&, const OwnerKey&) = default;
};

/// All that one owner holds. Stopping the owner stops all of it.
struct OwnerHoldings {
  std::vector<const Holding*> parts;
  bool is_kept = false;  ///< Some part is marked gpuacct/keep.
};

/// A cluster's holdings, by their owners and by their ids. It points into the cluster.
class OwnerIndex {
 public:
  explicit OwnerIndex(const Cluster& cluster);

  [[nodiscard]] const std::map<OwnerKey, OwnerHoldings>& by_owner() const { return by_owner_; }
  [[nodiscard]] const OwnerHoldings& holdings_of_owner(const Holding& holding) const {
    return by_owner_.at(OwnerKey(holding));
  }
  /// Null if there is none. Readings may name no project, and then any will do.
  [[nodiscard]] const Holding* find(Symbol project, std::string_view id) const;

 private:
  std::map<OwnerKey, OwnerHoldings> by_owner_;
  std::map<std::pair<Symbol, std::string_view>, const Holding*> by_id_;
};

}  // namespace gpuacct
