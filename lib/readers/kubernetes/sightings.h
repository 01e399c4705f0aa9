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

/// What a snapshot's pods, finished ones too, show of the past by their own time stamps.
class Sightings {
 public:
  /// `only_unmeasured` passes over the pods whose GPUs metrics show.
  void add(Value object, const PodObject& pod, bool only_unmeasured);
  void absorb(Sightings& other);
  /// The cluster's holdings must be there already: they have what each was really given.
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
