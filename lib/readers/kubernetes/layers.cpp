#include "layers.h"

#include "gpuacct/base/text.h"

namespace gpuacct::kubernetes {

const std::vector<Layer>& layers() {
  // Kueue comes last, since it also admits other schedulers' work and so decides the queue and the stop command.
  static const std::vector<Layer> all{hami(), kai(), volcano(), slurm_on_kubernetes(), kueue()};
  return all;
}

const ObjectKind* layer_kind(std::string_view group, std::string_view name) {
  for (const Layer& layer : layers()) {
    for (const ObjectKind& kind : layer.kinds) {
      if (kind.name == name && kind.group == group) return &kind;
    }
  }
  return nullptr;
}

std::optional<Witness> witness_of(const SampledPod& pod) {
  for (const Layer& layer : layers()) {
    if (layer.read_sampled_pod == nullptr) continue;
    if (const auto witness = layer.read_sampled_pod(pod)) return witness;
  }
  return std::nullopt;
}

Witness PodView::witness(Witness::Kind kind, std::string_view source) const {
  return SampledPod{Symbol(metadata["namespace"].scalar()), Symbol(metadata["name"].scalar()),
                    Symbol(spec["nodeName"].scalar())}
      .witness(kind, source);
}

std::string_view SampledPod::label(std::string_view key) const {
  if (labels.empty()) return {};
  const std::string wanted = respell(key) + "=";
  for (std::string_view line : split(labels, '\n')) {
    if (strip_prefix(line, wanted)) return line;
  }
  return {};
}

Witness SampledPod::witness(Witness::Kind kind, std::string_view source) const {
  return {.kind = kind, .subject = name, .source = Symbol(source), .project = space, .nodes = node};
}

}  // namespace gpuacct::kubernetes
