#include "unread.h"

#include <algorithm>

#include "gpuacct/base/text.h"
#include "resources.h"

namespace gpuacct::kubernetes {
namespace {

/// Sharing layers hand out parts of cards by annotation: `gpu-fraction`, `volcano.sh/vgpu-ids-new`,
/// `run.ai/mig-device`.
bool hands_out_gpus(std::string_view key, std::string_view value) {
  if (!contains(key, "gpu") && !contains(key, "GPU") && !contains(key, "mig-")) return false;
  // These end in the name of a container or a file.
  if (contains(key, "kubernetes.io/") || key.starts_with("checksum/")) return false;
  const std::string name = lower(key.substr(key.rfind('/') + 1));
  const auto has = [&](std::string_view part) { return contains(name, part); };
  const auto amounts = {"fraction", "mem",   "core",  "count",  "num",    "device",
                        "ids",      "share", "index", "assign", "allocat"};
  return (has("gpu") || has("mig-")) && std::ranges::any_of(amounts, has) && !value.empty() && value != "0" &&
         value != "false";
}

void add_resources(Value amounts, std::string_view source, std::vector<Witness>& found) {
  for (const auto& [name, amount] : amounts.members()) {
    std::optional<Witness> witness = contains(name, "/") ? witness_of_resource(name) : std::nullopt;
    if (!witness || amount.scalar() == "0") continue;
    witness->source = Symbol(source);
    if (std::ranges::count(found, *witness) == 0) found.push_back(*witness);
  }
}

}  // namespace

std::vector<Witness> unread_in_pod(Value pod, bool holds_gpus) {
  std::vector<Witness> found;
  const Value spec = pod["spec"];
  // Only limits are read, since the API server requires a limit for every device plugin resource.
  for (const std::string_view list : {"containers", "initContainers"}) {
    for (const Value container : spec[list].items()) {
      const Value resources = container["resources"];
      add_resources(resources[resources["limits"].exists() ? "limits" : "requests"], "pod requests", found);
    }
  }
  if (!holds_gpus) {
    for (const auto& [key, value] : pod["metadata"]["annotations"].members()) {
      if (!hands_out_gpus(key, value.text())) continue;
      found.push_back(
          {.subject = Symbol(key),
           .source = Symbol("pod annotations"),
           .advice = Symbol("looks like a share of a GPU that gpuacct does not know, so its holders are not "
                            "counted; if it is none, list it in accepted_differences")});
    }
  }
  if (found.empty() || !spec["nodeName"].exists()) return {};  // A pod that waits holds nothing.
  for (Witness& witness : found) {
    witness.project = Symbol(pod["metadata"]["namespace"].scalar());
    witness.nodes = Symbol(spec["nodeName"].scalar());
  }
  return found;
}

std::vector<Witness> unread_on_node(Value node, const NodeObject& object) {
  const std::vector<Pool>& pools = object.node.pools;
  const bool offers_cards = std::ranges::any_of(pools, [](const Pool& pool) { return pool.capacity > 0; });
  std::vector<Witness> found;
  add_resources(node["status"]["capacity"], "node capacity", found);
  std::erase_if(found, [&](const Witness& witness) {
    return witness.kind == Witness::Kind::unread && offers_cards && measures_part_of_card(witness.subject.str());
  });
  // Cards that the labels show and that no known resource offers may be offered under any name at all.
  const bool hides_cards = !offers_cards && found.empty() && (object.node.shows_gpus || !pools.empty());
  for (const auto& [name, amount] : (hides_cards ? node["status"]["capacity"] : Value()).members()) {
    if (!may_be_any_device(name) || amount.scalar() == "0") continue;
    found.push_back({.subject = Symbol(name), .source = Symbol("node capacity"), .advice = Symbol(hidden_gpus_advice)});
  }
  for (Witness& witness : found) witness.nodes = object.node.name;
  return found;
}

}  // namespace gpuacct::kubernetes
