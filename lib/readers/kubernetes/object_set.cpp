#include "object_set.h"

#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/base/hostlist.h"
#include "gpuacct/base/text.h"
#include "resources.h"
#include "unread.h"
#include "workloads.h"

namespace gpuacct::kubernetes {
namespace {

/// On a HAMi node a pod holds what it was granted, or else what it asked for, by default whole cards.
std::vector<Claim> claims_on(const NodeObject& node, const PodObject& pod) {
  if (node.hami_cards.empty()) return pod.claims;
  std::vector<Claim> claims;
  for (const auto& [uuid, portion] : pod.hami_grants) {
    if (node.hami_cards.contains(uuid)) claims.push_back({node.hami_cards.at(uuid), 1, portion});
  }
  if (!claims.empty()) return claims;
  claims = pod.claims;
  for (Claim& claim : claims) {
    if (claim.unit.resource == node.hami_cards.begin()->second.resource && !claim.portion)
      claim.portion = Portion{.of_card = 1};
  }
  return claims;
}

Symbol dra_driver() { return Symbol("DRA driver"); }
Symbol pod_specs() { return Symbol("pod specs"); }

void count_touched(Node& node, const std::map<Unit, std::set<std::string>>& cards_by_unit) {
  std::set<std::string> counted;
  for (Pool& pool : node.pools) {
    const auto cards = cards_by_unit.find(pool.unit);
    if (cards == cards_by_unit.end()) continue;
    pool.touched =
        std::ranges::count_if(cards->second, [&](const std::string& card) { return counted.insert(card).second; });
  }
}

}  // namespace

void ObjectSet::saw_kind(std::string_view kind) {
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
  const std::vector<Witness> unread = unread_in_pod(object, pod.wants_gpus());
  if (options.wants_history) sightings_.add(object, pod.uses_dra, unread);
  if (!unread.empty() && !has_finished(object)) witnesses_.insert(unread.begin(), unread.end());
  if (pod.wants_gpus()) put(std::move(pod));
}

void ObjectSet::add_object(std::string_view kind, Value object, const ReadOptions& options) {
  const Value metadata = object["metadata"];
  const Symbol space(metadata["namespace"].scalar());
  const auto put = [&](auto& store, Symbol in, auto kept) {
    if (!metadata["name"].exists()) fail("it has no name, so the file is cut off; save the command's output again");
    store.put({in, metadata["name"].scalar()},
              {to_integer(metadata["resourceVersion"].scalar()).value_or(0), std::move(kept)});
  };
  saw_kind(kind);
  try {
    if (kind == "Pod") {
      add_pod(object, options, [&](PodObject pod) { put(pods_, space, std::move(pod)); });
    } else if (kind == "Node") {
      NodeObject node = read_node(object);
      node.witnesses = unread_on_node(object, node);
      put(nodes_, {}, std::move(node));
    } else if (kind == "ResourceQuota") {
      put(quotas_, space, read_resource_quota(object));
    } else if (kind == "ClusterResourceQuota" || kind == "AppliedClusterResourceQuota") {
      put(quotas_, {}, read_cluster_quota(object));
    } else if (kind == "ResourceSlice") {
      put(slices_, {}, read_slice(object));
    } else if (kind == "ResourceClaim") {
      put(claims_, space, read_claim(object));
    } else {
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
    const Topic topic = page.kind.ends_with("Quota")                         ? Topic::quotas
                        : page.kind == "Pod" || page.kind == "ResourceClaim" ? Topic::holdings
                                                                             : Topic::nodes;
    all.notes(topic).incomplete({"missing-pages", file},
                                "{}: it is one page of a longer list; give the pages after it too, or use 'oc get'",
                                file);
  }
}

/// Why the snapshot is not of all that the cluster ran; empty if it may be.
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

void ObjectSet::hold_pods(std::map<Symbol, NodeObject*>& nodes, Cluster& cluster) {
  std::map<NodeObject*, std::map<Unit, std::set<std::string>>> granted;
  std::set<NodeObject*> ungranted;
  for (auto& [name, entry] : pods_) {
    const PodObject& pod = entry.object;
    if (pod.finished || pod.node.empty() || pod.claims.empty()) continue;
    NodeObject* const node = nodes.contains(pod.node) ? nodes.at(pod.node) : nullptr;
    const std::vector<Claim> claims = node != nullptr ? claims_on(*node, pod) : pod.claims;
    cluster.snapshot.holdings.push_back(
        {.id = name.second, .uid = pod.uid, .project = name.first, .placements = {{pod.node, claims}}});
    if (node == nullptr) continue;
    if (auto& held = node->node.held) held->insert(held->end(), claims.begin(), claims.end());
    if (pod.hami_grants.empty()) ungranted.insert(node);
    for (const auto& [uuid, portion] : pod.hami_grants) {
      if (node->hami_cards.contains(uuid)) granted[node][node->hami_cards.at(uuid)].insert(uuid);
    }
  }
  for (const auto& [node, cards] : granted) {
    if (!ungranted.contains(node)) count_touched(node->node, cards);
  }
}

void ObjectSet::hold_devices(const std::map<DeviceId, Device>& devices, std::map<Symbol, NodeObject*>& nodes,
                             Cluster& cluster) {
  std::map<DeviceId, std::int64_t> claims_on_device;
  for (auto& [name, entry] : claims_) {
    for (const DeviceId& id : entry.object.devices) ++claims_on_device[id];
  }
  std::map<Symbol, std::map<Unit, std::set<std::string>>> touched;
  for (auto& [name, entry] : claims_) {
    auto holders = entry.object.holders;
    if (holders.empty()) holders.emplace_back(name.second, "");  // Allocated, and waiting for its pod.
    std::vector<Placement> each;
    for (const DeviceId& id : entry.object.devices) {
      const auto device = devices.find(id);
      const bool listed = device != devices.end();
      const Claim claim{listed ? device->second.unit : Unit{.resource = id.driver}, Fraction(1, claims_on_device[id])};
      const Symbol node = listed ? device->second.node : id.pool;
      each.push_back({node, {{claim.unit, claim.units / std::ssize(holders)}}});
      if (!listed) continue;
      if (auto& held = nodes.at(node)->node.held) held->push_back(claim);
      if (claim.unit.overlay) touched[node][claim.unit].insert(device->second.card);
    }
    for (const auto& [pod, uid] : holders) {
      if (!each.empty())
        cluster.snapshot.holdings.push_back({.id = pod, .uid = uid, .project = name.first, .placements = each});
    }
  }
  for (const auto& [node, cards] : touched) count_touched(nodes.at(node)->node, cards);
}

void ObjectSet::find_missing_claims(const std::function<bool(Symbol node)>& may_have_devices) {
  std::set<std::pair<Symbol, std::string>> with_claims;
  std::set<Symbol> with_group_claims;  // A claim may be reserved for a group of pods.
  for (const auto& [name, entry] : claims_) {
    for (const auto& [holder, uid] : entry.object.holders) {
      with_claims.emplace(name.first, holder);
      if (pods_.find({name.first, holder}) == nullptr) with_group_claims.insert(name.first);
    }
  }
  for (const auto& [name, entry] : pods_) {
    const PodObject& pod = entry.object;
    if (!pod.uses_dra || pod.finished || pod.node.empty() || !may_have_devices(pod.node)) continue;
    if (with_claims.contains(name) || with_group_claims.contains(name.first) || (saw_claims_ && pod.life.deadline))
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
  cluster.snapshot.witnesses.insert(cluster.snapshot.witnesses.end(), witnesses_.begin(), witnesses_.end());
}

void ObjectSet::finish(Cluster& cluster, Batch& batch, const ReadOptions& options) {
  report_missing_pages(cluster.topics);
  finish_quotas(cluster);
  Notes& notes = cluster.topics.notes(Topic::nodes);

  std::vector<const SliceObject*> slices;
  for (const auto& [name, entry] : slices_) slices.push_back(&entry.object);
  const std::map<DeviceId, Device> devices = current_devices(slices, notes);
  std::map<Symbol, std::vector<const Device*>> devices_by_node;
  for (const auto& [id, device] : devices) {
    devices_by_node[device.node].push_back(&device);
    nodes_.put({{}, device.node.str()}, {-1, {.node = {.name = device.node}}});  // Unless the node itself is given.
  }
  std::set<Symbol> needs_claims;
  for (const auto& [name, entry] : pods_) {
    if (entry.object.uses_dra && !entry.object.finished) needs_claims.insert(entry.object.node);
  }

  std::map<Symbol, NodeObject*> nodes;
  for (auto& [name, entry] : nodes_) {
    Node& node = entry.object.node;
    nodes[node.name] = &entry.object;
    std::ranges::copy(entry.object.findings, std::back_inserter(cluster.snapshot.findings));
    const bool has_devices = devices_by_node.contains(node.name);
    const bool has_plugin = std::ranges::any_of(node.pools, [](const Pool& pool) { return pool.capacity > 0; });
    if (has_devices) add_device_pools(devices_by_node[node.name], node);
    const bool claims_known = saw_claims_ || (saw_pods_ && !needs_claims.contains(node.name));
    if (has_devices ? claims_known && (saw_pods_ || !has_plugin) : saw_pods_) node.held.emplace();
    if (!node.seen) node.seen = options.now;
  }
  hold_pods(nodes, cluster);
  hold_devices(devices, nodes, cluster);
  describe_workloads({pods_, quotas_, owners_, running_workbenches_, pod_namespaces_}, options.now, cluster);
  const auto may_have_devices = [&](Symbol node) { return slices.empty() || devices_by_node.contains(node); };
  find_missing_claims(may_have_devices);
  add_witnesses(cluster);
  std::string partial = why_partial(cluster, !needs_claims.empty());
  if (options.wants_history && topics.has(Topic::holdings)) {
    Output& output = batch.add_snapshot(options.now);
    output.observation.doubt = std::move(partial);
    sightings_.finish(cluster, options.now, may_have_devices, output.records);
    // These say nothing of the time before the snapshot.
    for (Witness witness : cluster.snapshot.witnesses) {
      witness.when.start = options.now - 1;
      if (witness.source == dra_driver() || (witness.source == pod_specs() && saw_claims_))
        output.records.witnesses.push_back(witness);
    }
  }
  for (auto& [name, node] : nodes) cluster.snapshot.nodes.push_back(std::move(node->node));
}

}  // namespace gpuacct::kubernetes
