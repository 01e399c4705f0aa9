#include "object_set.h"

#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "holds.h"
#include "layers.h"
#include "resources.h"
#include "unread.h"
#include "workloads.h"

namespace gpuacct::kubernetes {
namespace {

Symbol dra_driver() { return Symbol("DRA driver"); }
Symbol pod_specs() { return Symbol("pod specs"); }

}  // namespace

void ObjectSet::saw_kind(std::string_view group, std::string_view kind) {
  if (const ObjectKind* const of_layer = contains(group, ".") ? layer_kind(group, kind) : nullptr) {
    layer_kinds_.insert(of_layer);
    if (kind.ends_with("Queue")) topics.mark(Topic::quotas);
    return;
  }
  if (kind == "Node" || kind == "ResourceSlice") topics.mark(Topic::nodes);
  if (kind == "Pod" || kind == "ResourceClaim") topics.mark(Topic::holdings);
  if (kind.ends_with("ResourceQuota")) topics.mark(Topic::quotas);
  if (kind == "Notebook" || kind == "StatefulSet") topics.mark(Topic::owners);
  owners_.saw_kind(kind);
  saw_pods_ = saw_pods_ || kind == "Pod";
  saw_claims_ = saw_claims_ || kind == "ResourceClaim";
}

void ObjectSet::add_pod(Value object, const ReadOptions& options, const std::function<void(PodObject)>& put) {
  const Symbol space(object["metadata"]["namespace"].scalar());
  pod_namespaces_.insert(space);
  saw_saved_pods_ = saw_saved_pods_ || !options.asked;
  if (const Value bench = object["metadata"]["labels"]["notebook-name"]; bench.exists())
    running_workbenches_.emplace(space, bench.scalar());
  PodObject pod = read_pod(object);
  std::ranges::move(unread_in_pod(object, pod.wants_gpus()), std::back_inserter(pod.witnesses));
  if (!options.wants_history) loads_.add(object);
  if (options.wants_history) sightings_.add(object, pod, options.beside_samples);
  if (!pod.witnesses.empty() && !has_finished(object)) witnesses_.insert(pod.witnesses.begin(), pod.witnesses.end());
  if (pod.wants_gpus()) put(std::move(pod));
}

void ObjectSet::add_object(std::string_view kind, Value object, const ReadOptions& options) {
  const Value metadata = object["metadata"];
  const Symbol space(metadata["namespace"].scalar());
  const std::string_view group = group_of(object["apiVersion"]);
  const auto put = [&](auto& store, Symbol in, auto kept, const std::string& prefix = "") {
    if (!metadata["name"].exists()) fail("it has no name, so the file is cut off; save the command's output again");
    store.put({in, prefix + metadata["name"].scalar()},
              {to_integer(metadata["resourceVersion"].scalar()).value_or(0), std::move(kept)});
  };
  saw_kind(group, kind);
  try {
    if (kind == "Pod") {
      add_pod(object, options, [&](PodObject pod) { put(pods_, space, std::move(pod)); });
    } else if (kind == "Node") {
      NodeObject node = read_node(object);
      std::ranges::move(unread_on_node(object, node), std::back_inserter(node.witnesses));
      put(nodes_, {}, std::move(node));
    } else if (kind == "ResourceQuota") {
      put(quotas_, space, read_resource_quota(object));
    } else if (kind == "ClusterResourceQuota" || kind == "AppliedClusterResourceQuota") {
      put(quotas_, {}, read_cluster_quota(object));
    } else if (kind == "ResourceSlice") {
      put(slices_, {}, read_slice(object));
    } else if (kind == "ResourceClaim") {
      put(claims_, space, read_claim(object["spec"], object["status"]));
    } else if (kind == "ResourceClaimTemplate") {
      put(claims_, space, read_claim(object["spec"]["spec"], {}), "template/");
    } else if (kind == "DeviceTaintRule") {
      put(taint_rules_, {}, read_taint_rule(object));
    } else {
      if (const ObjectKind* const own = layer_kind(group, kind))
        put(of_layers_, own->namespaced ? space : Symbol(), own->read(object), own->in_full() + "/");
      owners_.add(kind, object);
    }
  } catch (const Error& error) {
    throw Error(error.what()).within(fmt::format("{} {}", lower(kind), quote(metadata["name"].text())));
  }
}

void ObjectSet::absorb(Draft& other) {
  auto& more = dynamic_cast<ObjectSet&>(other);
  nodes_.absorb(more.nodes_);
  pods_.absorb(more.pods_);
  quotas_.absorb(more.quotas_);
  slices_.absorb(more.slices_);
  claims_.absorb(more.claims_);
  taint_rules_.absorb(more.taint_rules_);
  of_layers_.absorb(more.of_layers_);
  layer_kinds_.merge(more.layer_kinds_);
  loads_.absorb(more.loads_);
  owners_.absorb(more.owners_);
  running_workbenches_.merge(more.running_workbenches_);
  pod_namespaces_.merge(more.pod_namespaces_);
  pages_.merge(more.pages_);
  sightings_.absorb(more.sightings_);
  witnesses_.merge(more.witnesses_);
  saw_saved_pods_ = saw_saved_pods_ || more.saw_saved_pods_;
  saw_pods_ = saw_pods_ || more.saw_pods_;
  saw_claims_ = saw_claims_ || more.saw_claims_;
}

void ObjectSet::report_missing_pages(Topics& all) const {
  for (const auto& [page, file] : pages_) {
    if (page.last) continue;
    bool has_end = false;
    std::int64_t later_items = 0;
    for (const auto& [other, other_file] : pages_) {
      if (other.kind != page.kind || other.version != page.version) continue;
      has_end = has_end || other.last;
      if (other.last || other.remaining < page.remaining) later_items += static_cast<std::int64_t>(other.items);
    }
    if (has_end && later_items >= page.remaining.value_or(0)) continue;
    const Topic topic = page.kind.ends_with("Quota") || page.kind.ends_with("Queue") ? Topic::quotas
                        : page.kind == "Pod" || page.kind == "ResourceClaim"         ? Topic::holdings
                                                                                     : Topic::nodes;
    all.notes(topic).incomplete({"missing-pages", file},
                                "{}: it is one page of a longer list; give the pages after it too, or use 'oc get'",
                                file);
  }
}

/// Why the snapshot lacks some of the cluster's workloads; empty if nothing suggests that it does.
std::string ObjectSet::why_partial(Cluster& cluster, bool needs_claims) const {
  std::vector<std::string> reasons;
  if (!saw_pods_ || (needs_claims && !saw_claims_)) {
    reasons.push_back(fmt::format("{}: the snapshot lacks its {}; collect pods and resourceclaims together",
                                  cluster.name.str(), saw_pods_ ? "ResourceClaims" : "pods"));
  }
  if (pod_namespaces_.size() == 1 && saw_saved_pods_) {
    const std::string only = fmt::format("{}: all the pods given are in the namespace {}", cluster.name.str(),
                                         quote(pod_namespaces_.begin()->str()));
    cluster.topics.notes(Topic::nodes)
        .note({"one-namespace-only", cluster.name}, "{}, so 'free' is an upper bound; add -A to see the others", only);
    reasons.push_back(only + ", so the snapshot covers no time; add -A to see the others");
  }
  return join(reasons, "; ");
}

void ObjectSet::finish_quotas(Cluster& cluster) {
  for (auto& [name, entry] : quotas_) {
    std::ranges::copy(entry.object.limits, std::back_inserter(cluster.snapshot.quotas));
    std::ranges::copy(entry.object.findings, std::back_inserter(cluster.snapshot.findings));
    if (entry.object.keys_without_effect.empty()) continue;
    cluster.topics.notes(Topic::quotas)
        .warn({"quota-key-without-effect", cluster.name},
              "{}: the quota {} sets {}, which limits nothing; only requests.<resource> limits a GPU",
              name.first.empty() ? cluster.name.str() : name.first.str(), quote(name.second),
              join(entry.object.keys_without_effect, " and "));
  }
}

void ObjectSet::find_missing_claims() {
  std::set<std::pair<Symbol, std::string>> with_claims;
  for (const auto& [name, entry] : claims_) {
    for (const auto& [holder, uid] : entry.object.holders) with_claims.emplace(name.first, holder);
  }
  for (const auto& [name, entry] : pods_) {
    const PodObject& pod = entry.object;
    if (!pod.uses_dra() || pod.finished || (pod.node.empty() ? saw_claims_ : !may_have_devices(pod.node))) continue;
    const auto is_given = [&, space = name.first](const std::string& claim) {
      return !claim.starts_with("template/") && claims_.find({space, claim}) != nullptr;
    };
    if (with_claims.contains(name) || std::ranges::all_of(pod.asks.device_claims, is_given) ||
        (saw_claims_ && pod.life.deadline))
      continue;
    witnesses_.insert(
        {.subject = Symbol("resourceClaims"),
         .source = pod_specs(),
         .project = name.first,
         .nodes = pod.node,
         .advice = Symbol("may be of GPUs, and the claims are not in the input; give the output of 'oc get "
                          "nodes,pods,resourceslices,resourceclaims -A -o json'")});
  }
}

void ObjectSet::add_witnesses(Cluster& cluster) {
  for (const auto& [name, entry] : nodes_) {
    const NodeObject& object = entry.object;
    witnesses_.insert(object.witnesses.begin(), object.witnesses.end());
    const auto machine = machine_witness(object.node.name, object.provider_id);
    if (machine && !object.node.pools.empty()) witnesses_.insert(*machine);
  }
  for (const auto& [name, entry] : slices_) {
    const SliceObject& slice = entry.object;
    if (!slice.is_unknown_driver || slice.unknown_devices == 0) continue;
    const std::optional<Witness> by_name = witness_of_resource(slice.driver.str());
    const bool is_other = by_name && by_name->kind == Witness::Kind::accelerator;
    if (!is_other && !slice.looks_like_gpus) continue;
    witnesses_.insert({.kind = is_other ? Witness::Kind::accelerator : Witness::Kind::unread,
                       .subject = slice.driver,
                       .source = dra_driver(),
                       .nodes = slice.node});
  }
  const bool has_grants =
      std::ranges::any_of(claims_, [](const auto& claim) { return !claim.second.object.grants.empty(); });
  const bool lacks_claims = !saw_claims_ && std::ranges::count(witnesses_, pod_specs(), &Witness::source) > 0;
  if (has_grants || lacks_claims)
    witnesses_.insert(
        {.kind = Witness::Kind::unmeasured, .subject = Symbol("DRA claims"), .source = Symbol("a snapshot")});
  cluster.snapshot.witnesses.insert(cluster.snapshot.witnesses.end(), witnesses_.begin(), witnesses_.end());
}

std::map<DeviceId, Device> ObjectSet::list_devices(Notes& notes) {
  std::vector<const SliceObject*> slices;
  std::vector<TaintRule> rules;
  for (const auto& [name, entry] : slices_) slices.push_back(&entry.object);
  for (const auto& [name, entry] : taint_rules_) rules.push_back(entry.object);
  std::map<DeviceId, Device> devices = current_devices(slices, rules, notes);
  for (const auto& [id, device] : devices) {
    device_nodes_.insert(device.node);
    nodes_.put({{}, device.node.str()}, {-1, {.node = {.name = device.node}}});  // Unless the node itself is given.
  }
  for (const auto& [name, entry] : pods_) {
    if (entry.object.uses_dra() && !entry.object.finished) nodes_of_claims_.insert(entry.object.node);
  }
  return devices;
}

Nodes ObjectSet::finish_nodes(const std::map<DeviceId, Device>& devices, Instant now, Cluster& cluster) {
  std::map<Symbol, std::vector<const Device*>> devices_by_node;
  for (const auto& [id, device] : devices) devices_by_node[device.node].push_back(&device);
  std::set<DeviceId> in_use;
  for (const auto& [name, entry] : claims_) {
    for (const Grant& grant : entry.object.grants) in_use.insert(grant.device);
  }
  Nodes nodes;
  for (auto& [name, entry] : nodes_) {
    Node& node = entry.object.node;
    nodes[node.name] = &entry.object;
    std::ranges::copy(entry.object.findings, std::back_inserter(cluster.snapshot.findings));
    const bool has_devices = devices_by_node.contains(node.name);
    const bool has_plugin = std::ranges::any_of(node.pools, [](const Pool& pool) { return pool.capacity > 0; });
    if (has_devices) add_device_pools(devices_by_node[node.name], in_use, node);
    const bool claims_known = saw_claims_ || (saw_pods_ && !nodes_of_claims_.contains(node.name));
    if (has_devices ? claims_known && (saw_pods_ || !has_plugin) : saw_pods_) node.held.emplace();
    if (!saw_pods_) node.room = {};
    if (!node.seen) node.seen = now;
  }
  loads_.take_from(nodes);
  return nodes;
}

void ObjectSet::add_snapshot(Cluster& cluster, Batch& batch, const ReadOptions& options, const Nodes& nodes,
                             std::string doubt) {
  Output& output = batch.add_snapshot(options.now);
  output.observation.doubt = std::move(doubt);
  if (options.beside_samples)
    output.observation.parts = RequestParts().set(static_cast<std::size_t>(RequestPart::gpus));
  sightings_.finish(cluster, nodes, options.now, [&](Symbol node) { return may_have_devices(node); }, output.records);
  // These witnesses apply only to the moment of the snapshot.
  for (Witness witness : cluster.snapshot.witnesses) {
    witness.when.start = options.now - 1;
    if (witness.source == dra_driver() || (witness.source == pod_specs() && saw_claims_))
      output.records.witnesses.push_back(witness);
  }
}

void ObjectSet::finish(Cluster& cluster, Batch& batch, const ReadOptions& options) {
  report_missing_pages(cluster.topics);
  finish_quotas(cluster);
  const std::map<DeviceId, Device> devices = list_devices(cluster.topics.notes(Topic::nodes));
  const Nodes nodes = finish_nodes(devices, options.now, cluster);
  Scene scene{cluster, nodes, pods_, claims_, owners_, of_layers_, layer_kinds_};
  add_holdings(scene, devices);
  describe_workloads(scene, {quotas_, running_workbenches_, pod_namespaces_}, options.now);
  for (const Layer& layer : layers()) {
    if (layer.finish != nullptr) layer.finish(scene);
  }
  find_missing_claims();
  add_witnesses(cluster);
  std::string partial = why_partial(cluster, !nodes_of_claims_.empty());
  if (options.wants_history && topics.has(Topic::holdings))
    add_snapshot(cluster, batch, options, nodes, std::move(partial));
  // If samples give the history, the nodes are needed only for the workloads that the samples miss.
  const auto has_records = [](const Output& output) { return !output.records.runs.empty(); };
  if (options.beside_samples && std::ranges::none_of(batch.outputs, has_records)) return;
  for (const auto& [name, node] : nodes) cluster.snapshot.nodes.push_back(std::move(node->node));
}

}  // namespace gpuacct::kubernetes
