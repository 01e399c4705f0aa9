#pragma once

#include <map>
#include <optional>
#include <tuple>

#include <functional>
#include "gpuacct/input/json.h"
#include "gpuacct/model/cluster.h"
#include "gpuacct/model/records.h"

namespace gpuacct::kubernetes {

/// What a snapshot's pods, finished ones too, show of the past by their own time stamps.
class Sightings {
 public:
  void add(Value pod, bool uses_dra, std::vector<Witness> unread);
  void absorb(Sightings& other);
  /// The cluster's holdings must be there already: they have what DRA and HAMi really gave.
  void finish(const Cluster& cluster, Instant now, const std::function<bool(Symbol node)>& may_have_dra_gpus,
              Records& records);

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
    std::vector<Witness> unread;
  };
  void put(const RunId& run, Seen seen);

  std::map<RunId, Seen> runs_;
};

}  // namespace gpuacct::kubernetes
