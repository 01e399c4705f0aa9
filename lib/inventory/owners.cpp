#include "gpuacct/inventory/owners.h"

namespace gpuacct {

const std::string& owner_name(const Holding& holding) {
  return holding.owner.name.empty() ? holding.id : holding.owner.name;
}

std::string describe_owner(const Holding& holding) {
  return (holding.owner.kind.empty() ? "" : holding.owner.kind.str() + " ") + owner_name(holding);
}

Symbol workbench_kind() { return Symbol("workbench"); }

bool is_workbench(const Owner& owner) { return owner.kind == workbench_kind(); }

bool is_vm(const Owner& owner) { return owner.kind.str() == "vm"; }

OwnerIndex::OwnerIndex(const Cluster& cluster) {
  for (const Holding& holding : cluster.snapshot.holdings) {
    OwnerHoldings& owned = by_owner_[OwnerKey(holding)];
    owned.parts.push_back(&holding);
    owned.is_kept = owned.is_kept || holding.owner.keep;
    for (const Symbol project : {holding.project, Symbol()}) by_id_.try_emplace({project, holding.id}, &holding);
  }
}

const Holding* OwnerIndex::find(Symbol project, std::string_view id) const {
  const auto found = by_id_.find({project, id});
  return found == by_id_.end() ? nullptr : found->second;
}

}  // namespace gpuacct
