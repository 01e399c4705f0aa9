#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/time.h"
#include "labels.h"
#include "layers.h"
#include "objects.h"
#include "resources.h"

namespace gpuacct::kubernetes {
namespace {

/// The node state that this taint implies; empty for a taint that only reserves the node for some work.
std::string_view trouble_of(std::string_view taint) {
  if (strip_prefix(taint, "node.kubernetes.io/") || strip_prefix(taint, "node.cloudprovider.kubernetes.io/")) {
    if (taint == "unschedulable") return "cordoned";
    if (taint == "unreachable") return "not-ready";
    const auto states = {"not-ready", "network-unavailable", "out-of-service", "shutdown", "uninitialized"};
    return taint.ends_with("-pressure") || std::ranges::count(states, taint) > 0 ? taint : "";
  }
  const auto leaving = {"karpenter.sh/disrupted", "karpenter.sh/disruption", "ToBeDeletedByClusterAutoscaler",
                        "cloud.google.com/impending-node-termination"};
  if (std::ranges::count(leaving, taint) > 0 || taint.starts_with("aws-node-termination-handler/")) return "going-away";
  if (taint == "karpenter.sh/unregistered") return "uninitialized";
  return taint == "amd-gpu-unhealthy" ? "gpu-unhealthy" : taint == "amd-dcm" ? "repartitioning" : "";
}

void read_taints(Value taints, std::vector<std::string>& troubles, Node& node) {
  for (const Value taint : taints.items()) {
    const std::string_view key = taint["key"].text();
    const std::string_view effect = taint["effect"].text();
    const std::string_view trouble = effect == "PreferNoSchedule" ? "" : trouble_of(key);
    const std::string value = taint["value"].scalar();
    if (trouble.empty())
      node.taints.emplace_back(fmt::format("{}{}{}:{}", key, value.empty() ? "" : "=", value, effect));
    if (trouble.empty() || std::ranges::count(troubles, trouble) > 0) continue;
    troubles.emplace_back(trouble);
    if (node.reason.empty()) node.reason = fmt::format("it has the taint {}", key);
  }
}

Room allocatable_in(Value status) {
  const auto amount = [&](std::string_view name) -> std::optional<Fraction> {
    const Value value = status[status["allocatable"].exists() ? "allocatable" : "capacity"][name];
    return value.exists() ? std::optional(within(name, [&] { return parse_quantity(value.scalar()); })) : std::nullopt;
  };
  return {amount("cpu"), amount("memory")};
}

void read_pools(Value status, NodeObject& object) {
  const bool has_capacity = status["capacity"].exists();
  for (const auto& [name, amount] : status[has_capacity ? "capacity" : "allocatable"].members()) {
    const Resource resource = classify(name);
    if (resource.kind == Resource::Kind::unrecognised && amount.scalar() != "0") object.unrecognised.emplace_back(name);
    if (resource.kind != Resource::Kind::gpu) continue;
    within(name, [&, &name = name, &amount = amount] {
      const std::int64_t capacity = parse_count(amount.scalar());
      const Value allocatable = status["allocatable"].exists() ? status["allocatable"][name] : amount;
      const std::int64_t usable = allocatable.exists() ? parse_count(allocatable.scalar()) : 0;
      object.node.pools.push_back({.unit = resource.unit, .capacity = std::max(capacity, usable), .usable = usable});
    });
  }
}

void read_state(Value object, Node& node) {
  std::vector<std::string> troubles;
  const auto created = instant_of(object["metadata"]["creationTimestamp"]);
  node.seen = created;
  for (const Value condition : object["status"]["conditions"].items()) {
    if (condition["type"].text() != "Ready") continue;
    const auto beat = instant_of(condition["lastHeartbeatTime"]);
    if (beat) node.seen = beat;
    // A new node installs its driver before it offers its cards.
    const bool offers_nothing = std::ranges::none_of(node.pools, [](const Pool& pool) { return pool.capacity > 0; });
    node.in_flux = offers_nothing && created && beat && *beat - *created < 30 * minute;
    if (condition["status"].is_true()) continue;
    troubles.emplace_back("not-ready");
    node.reason = condition[condition["message"].exists() ? "message" : "reason"].text();
  }
  if (object["spec"]["unschedulable"].is_true()) troubles.emplace_back("cordoned");
  read_taints(object["spec"]["taints"], troubles, node);
  node.available = troubles.empty();
  const auto is_broken = [](const Pool& pool) {
    return pool.usable < pool.capacity.value_or(0) || (pool.unit.cut.mig_stated && pool.unit.cut.mig == unsized_mig());
  };
  const bool counts_cards =
      std::ranges::any_of(node.pools, [](const Pool& pool) { return pool.cards > 0 || pool.devices > 0; });
  const bool offers_none = std::ranges::all_of(node.pools, [](const Pool& pool) { return pool.usable == 0; });
  if (troubles.empty() && (std::ranges::any_of(node.pools, is_broken) || (counts_cards && offers_none))) {
    troubles.emplace_back("degraded");
    node.reason = "some of its GPUs are not allocatable";
  }
  node.state = Symbol(troubles.empty() ? "ready" : join(troubles, ","));
}

}  // namespace

NodeObject read_node(Value object) {
  const Value metadata = object["metadata"];
  if (!object["status"].exists()) {
    fail("it has no status, so the file is cut off or is a manifest; save 'oc get nodes -o json' again");
  }
  NodeObject result{.node = {.name = Symbol(metadata["name"].scalar()), .uid = metadata["uid"].scalar()}};
  result.provider_id = object["spec"]["providerID"].text();
  Labels labels;
  for (const auto& [key, value] : metadata["labels"].members()) labels.set(key, value.scalar());
  read_pools(object["status"], result);
  apply_labels(labels, result.node.pools);
  for (Pool& pool : result.node.pools) pool.capacity = pool.capacity.value_or(0);
  for (const Layer& layer : layers()) {
    if (layer.read_node != nullptr) layer.read_node(object, result);
  }
  result.node.labels = labels_in(metadata["labels"]);
  result.node.room = allocatable_in(object["status"]);
  Symbol partition = partition_of(labels);
  // These clouds may label only their spot nodes.
  if (partition.empty() && (metadata["labels"]["cloud.google.com/gke-nodepool"].exists() ||
                            metadata["labels"]["kubernetes.azure.com/agentpool"].exists()))
    partition = Symbol("on-demand");
  if (!partition.empty()) result.node.partitions = {partition};
  result.node.machine = machine_of(labels);
  result.node.shows_gpus = shows_gpus(labels);
  read_state(object, result.node);
  find_faults(metadata["labels"], result);
  return result;
}

}  // namespace gpuacct::kubernetes
