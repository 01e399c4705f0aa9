#pragma once

#include <functional>
#include <map>
#include <optional>
#include <tuple>

#include "gpuacct/input/json.h"
#include "gpuacct/model/cluster.h"
#include "gpuacct/model/records.h"
#include "scene.h"

namespace gpuacct::kubernetes {

/// The history that a snapshot's pods show by their own timestamps. Finished pods are included.
class Sightings {
 public:
  /// `only_unmeasured` passes over the pods whose GPUs metrics show.
  void add(Value object, const PodObject& pod, bool only_unmeasured);
  void absorb(Sightings& other);
  /// Call it after the cluster's holdings are filled in, since they have the GPUs that each pod was really given.
  void finish(const Cluster& cluster, const Nodes& nodes, Instant now,
              const std::function<bool(Symbol node)>& may_have_dra_gpus, Records& records);

 private:
  /// A pod's namespace, name and start.
  using RunId = std::tuple<Symbol, CompactText, Instant>;
  struct Seen {
    std::optional<Instant> end;    ///< Nothing while it runs.
    Ending ending = Ending::open;  ///< Clipped if it has finished, and lasted at least until its `end`.
    Symbol node;
    Request request;
    Symbol labels;
    bool uses_dra = false;
    bool stands_in = false;
    std::vector<Witness> witnesses;
  };
  void put(const RunId& run, Seen seen);

  std::map<RunId, Seen> runs_;
};

}  // namespace gpuacct::kubernetes
