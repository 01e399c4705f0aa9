#pragma once

#include <any>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "kinds.h"
#include "objects.h"
#include "resources.h"

/// What stands between a cluster's users and its cards: queues, sharing, and other schedulers. Each layer is one file,
/// `layer_NAME.cpp`, and one name in `layers.cpp`.
namespace gpuacct::kubernetes {

class Scene;

/// The parts of a pod that layers look at. Every pod of the cluster is shown to every layer.
struct PodView {
  Value metadata;
  Value labels;
  Value annotations;
  Value spec;

  /// A witness about this pod.
  [[nodiscard]] Witness witness(Witness::Kind kind, std::string_view source) const;
};

/// What metrics tell of a pod.
struct SampledPod {
  Symbol space;
  Symbol name;
  Symbol node;
  std::string_view labels;  ///< Lines of `key=value`, respelled. Empty if the series has none.

  /// Empty if it is absent. `key` is spelt as in the object.
  [[nodiscard]] std::string_view label(std::string_view key) const;
  [[nodiscard]] Witness witness(Witness::Kind kind, std::string_view source) const;
};

/// A layer sets only what it needs.
struct Layer {
  std::vector<std::pair<std::string_view, Resource>> resources;
  /// A live source is asked for these if the cluster has their group.
  std::vector<ObjectKind> kinds;
  /// Called once the node has its pools.
  void (*read_node)(Value object, NodeObject& node) = nullptr;
  /// Called once the pod has the claims that its containers ask for.
  void (*read_pod)(const PodView& view, PodObject& pod) = nullptr;
  /// May correct what a pod holds, knowing its node.
  void (*place_pod)(const NodeObject& node, const PodObject& pod, std::vector<Claim>& claims) = nullptr;
  /// Returns an `unmeasured` witness if the pod is a placeholder that holds GPUs for other pods.
  std::optional<Witness> (*read_sampled_pod)(const SampledPod& pod) = nullptr;
  /// Called once all is read, and the holders are known.
  void (*finish)(Scene& scene) = nullptr;
};

Layer hami();
Layer kai();
Layer kueue();
Layer slurm_on_kubernetes();
Layer volcano();

const std::vector<Layer>& layers();
/// Null unless it is a layer's.
const ObjectKind* layer_kind(std::string_view group, std::string_view name);
/// The witness that any layer gives for a pod in the metrics.
std::optional<Witness> witness_of(const SampledPod& pod);

}  // namespace gpuacct::kubernetes
