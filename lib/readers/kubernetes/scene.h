#pragma once

#include <any>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "dra.h"
#include "gpuacct/model/cluster.h"
#include "kinds.h"
#include "objects.h"
#include "owners.h"

namespace gpuacct::kubernetes {

using Nodes = std::map<Symbol, NodeObject*>;

/// Some pods that are alike and do not exist yet.
struct PodSet {
  PodTemplate pod;
  std::int64_t count = 1;
};

/// How many pods wait for each claim, by its namespace and name.
using Sharers = std::map<std::pair<Symbol, std::string>, std::int64_t>;

/// The total that the pod sets ask for of one resource.
Fraction demand_of(const std::vector<PodSet>& sets, std::string_view resource);

/// A cluster's objects once all are read, with the snapshot that is being made of them.
class Scene {
 public:
  Cluster& cluster;
  const Nodes& nodes;
  const Newest<PodObject>& pods;
  const Newest<ClaimObject>& claims;
  const Owners& owners;
  const Newest<std::any>& of_layers;
  /// The layers' kinds that the input lists, even as an empty list.
  const std::set<const ObjectKind*>& layer_kinds;
  mutable std::map<std::pair<std::string, Unit>, Unit> pinned = {};  ///< A cache of the results of `pin`.

  /// A layer's objects of one type, by namespace and name. They live as long as the scene. Types are told apart by
  /// name, so two layers must not use the same type name.
  template <typename Object>
  [[nodiscard]] std::map<std::pair<Symbol, std::string>, const Object*> all() const {
    std::map<std::pair<Symbol, std::string>, const Object*> found;
    for (const auto& [name, entry] : of_layers) {
      if (const auto* const object = std::any_cast<Object>(&entry.object))
        found[{name.first, name.second.substr(name.second.find('/') + 1)}] = object;
    }
    return found;
  }
  [[nodiscard]] bool lists(std::string_view group, std::string_view kind) const;

  /// Visits each pod that holds GPUs or waits for some.
  void each_pod(const std::function<void(Holding&, const PodObject&)>& visit) const;

  /// A cached `apply_pin`, which goes through all nodes. Many pods have the same pin.
  void pin(const Pin& to, Unit& unit) const;
  /// The GPUs that pods without a node ask for, including DRA devices, with the product that they are pinned to. A
  /// claim that the pods name is shared among all of them, and with the `others` that name it.
  [[nodiscard]] std::vector<Claim> asked_by(Symbol space, const PodSet& set, const Sharers& others = {}) const;
  /// Lists an owner as waiting, in place of the pods that it has not made. Returns null if they ask for no GPU. The
  /// pointer is valid until the next call.
  Holding* add_waiter(Symbol space, const Ref& self, const Lineage& lineage, const std::vector<PodSet>& sets) const;
  /// Gives a holding its owner, user and labels. Returns false if an object above it is not in the input.
  bool adopt(Holding& holding, const Ref& self, const Lineage& lineage) const;

  /// Says that the limits are incomplete, since work goes through queues that the input lacks.
  void lacks_queues(std::string_view layer, std::string_view kinds) const;
};

}  // namespace gpuacct::kubernetes
