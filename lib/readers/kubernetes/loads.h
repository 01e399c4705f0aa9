#pragma once

#include <cstdint>
#include <vector>

#include "gpuacct/input/json.h"
#include "scene.h"

namespace gpuacct::kubernetes {

/// The CPUs and memory that all pods take of their nodes, those without GPUs too.
class Loads {
 public:
  void add(Value pod);
  void absorb(Loads& other);
  /// Subtracts the pods' requests from each node's room, which must start as the node's allocatable amounts.
  void take_from(const Nodes& nodes);

 private:
  struct Load {
    std::size_t pod = 0;  ///< A hash of its namespace and name, since two files may have one pod.
    Symbol node;
    std::int64_t millicpus = 0;
    std::int64_t memory = 0;
  };
  std::vector<Load> loads_;
};

}  // namespace gpuacct::kubernetes
