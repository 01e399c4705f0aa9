#pragma once

#include <map>
#include <span>
#include <string_view>
#include <vector>

#include <unordered_set>
#include "gpuacct/model/cluster.h"
#include "gpuacct/model/witness.h"

namespace gpuacct::audit {

/// The virtual machines that a cluster's nodes say they are.
class NodeMachines {
 public:
  explicit NodeMachines(std::span<const Witness> witnesses) {
    for (const Witness& witness : witnesses) {
      if (witness.kind == Witness::Kind::machine) by_name_[witness.subject.str()].push_back(&witness);
    }
  }

  [[nodiscard]] bool empty() const { return by_name_.empty(); }

  /// A cloud knows a machine by its id, or by its name within a project.
  [[nodiscard]] std::vector<const Witness*> find(Symbol project, std::string_view name, std::string_view id) const {
    std::vector<const Witness*> found;
    for (const std::string_view key : {name, id}) {
      const auto named = by_name_.find(key);
      if (named == by_name_.end()) continue;
      for (const Witness* witness : named->second) {
        if (key == id ? witness->project.empty() : witness->project == project) found.push_back(witness);
      }
    }
    return found;
  }

 private:
  std::map<std::string_view, std::vector<const Witness*>> by_name_;
};

/// Every host that the cluster describes or has used.
std::unordered_set<Symbol> hosts_of(const Cluster& cluster);
std::unordered_set<Symbol> nodes_with_gpus(const Cluster& cluster);

}  // namespace gpuacct::audit
