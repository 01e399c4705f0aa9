#include <algorithm>

#include "client.h"
#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"
#include "kueue_limits.h"
#include "layers.h"
#include "pins.h"
#include "scene.h"

/// Kueue holds a job back until its queue has room, and keeps a Workload object for each.
namespace gpuacct::kubernetes {
namespace {

using kueue_limits::Goods;
using Name = std::pair<Symbol, std::string>;

constexpr std::string_view kueue_api = "kueue.x-k8s.io";
constexpr std::string_view queue_label = "kueue.x-k8s.io/queue-name";
constexpr std::string_view workload_kind = "Workload.kueue.x-k8s.io";

struct ClusterQueue : kueue_limits::Holder {};
struct Cohort : kueue_limits::Holder {};
struct LocalQueue {
  std::string cluster_queue;
};
struct Flavor {
  Selector nodes;
};

struct Workload {
  std::string name;
  Lineage lineage;
  std::vector<Ref> owners;  ///< A group of pods has no controller.
  std::string local_queue;
  std::vector<PodSet> sets;
  bool waits = false;
  bool is_over = false;
  std::string reason;
  std::string cluster_queue;  ///< Set once it has its quota.
  /// The flavor that it got of each resource, by the names of its sets of pods.
  std::map<std::string, std::map<std::string, std::string>> flavors;
};

void read_workload_name(const PodView& view, PodObject& pod) {
  if (!pod.wants_gpus()) return;
  for (const std::string_view key : {"kueue.x-k8s.io/pod-group-name", "kueue.x-k8s.io/prebuilt-workload-name"}) {
    for (const Value map : {view.labels, view.annotations}) {
      if (map[key].exists()) pod.workload = map[key].scalar();
    }
  }
}

std::any read_workload(Value object) {
  const Value spec = object["spec"];
  const Value admission = object["status"]["admission"];
  Workload workload{.name = object["metadata"]["name"].scalar()};
  workload.lineage = read_lineage(object["metadata"]);
  workload.local_queue = spec["queueName"].scalar();
  for (const Value owner : object["metadata"]["ownerReferences"].items()) workload.owners.push_back(ref_to(owner));
  workload.waits = spec["active"].scalar() != "false";
  for (const Value condition : object["status"]["conditions"].items()) {
    const std::string_view type = condition["type"].text();
    const bool holds = condition["status"].is_true();
    if (holds && type == "Finished") workload.is_over = true;
    if (holds && (type == "Finished" || type == "Admitted")) workload.waits = false;
    if (!holds && (type == "QuotaReserved" || (type == "Admitted" && workload.reason.empty())))
      workload.reason = condition["message"].text();
  }
  for (const Value set : workload.waits ? spec["podSets"].items() : std::vector<Value>())
    workload.sets.push_back({read_template(set["template"]["spec"]), count_of(set["count"], 1)});
  workload.cluster_queue = admission["clusterQueue"].scalar();
  for (const Value set : admission["podSetAssignments"].items()) {
    for (const auto& [resource, flavor] : set["flavors"].members())
      workload.flavors[set["name"].scalar()][std::string(resource)] = flavor.scalar();
  }
  return workload;
}

class Admissions {
 public:
  explicit Admissions(const Scene& scene) : scene_(scene), local_queues_(scene.all<LocalQueue>()) {
    for (const auto& [name, workload] : scene.all<Workload>()) {
      if (workload->is_over) continue;
      workloads_[name] = workload;
      if (workload->waits) waiting_.emplace(name, workload);
      for (const Ref& owner : workload->owners) by_owner_[{name.first, owner}] = workload;
    }
    make_limits();
  }

  void run() {
    scene_.each_pod([&](Holding& holding, const PodObject& pod) { describe(holding, pod); });
    for (const auto& [name, workload] : waiting_) add_waiter(name.first, *workload);
    if (!scene_.lists(kueue_api, "Workload")) add_suspended_jobs();
    if ((is_used_ || !local_queues_.empty()) && !scene_.lists(kueue_api, "ClusterQueue"))
      scene_.lacks_queues("Kueue", "clusterqueues,localqueues,resourceflavors,cohorts,workloads");
    for (auto& [goods, quota] : limits_) scene_.cluster.snapshot.quotas.push_back(std::move(quota));
  }

 private:
  void make_limits() {
    kueue_limits::Queues all;
    for (const auto& [name, queue] : scene_.all<ClusterQueue>()) all.queues[name.second] = queue;
    for (const auto& [name, cohort] : scene_.all<Cohort>()) all.cohorts[name.second] = cohort;
    for (const auto& [name, local] : local_queues_) all.projects[local->cluster_queue].insert(name.first);
    limits_ = kueue_limits::limits_of(all);
    const auto flavors = scene_.all<Flavor>();
    std::map<std::string, std::vector<std::pair<Symbol, Symbol>>> local_names;
    for (const auto& [name, local] : local_queues_)
      local_names[local->cluster_queue].emplace_back(name.first, name.second);
    for (auto& [goods, quota] : limits_) {
      for (const Route& route : quota.queue->routes)
        by_queue_[route.queue.str()][route.flavor].emplace_back(&goods, &quota);
      std::ranges::copy(local_names[quota.scope.str()], std::back_inserter(quota.queue->local_names));
      if (!quota.unit) continue;
      // A limit counts units, however the flavor's nodes divide their cards.
      Unit pinned = *quota.unit;
      const auto flavor = flavors.find({{}, goods.first});
      if (flavor != flavors.end()) scene_.pin({flavor->second->nodes}, pinned);
      quota.unit->product = pinned.product;
    }
  }

  [[nodiscard]] std::string queue_of(Symbol space, const Workload& workload) const {
    if (!workload.cluster_queue.empty()) return workload.cluster_queue;
    const auto local = local_queues_.find({space, workload.local_queue});
    return local != local_queues_.end() ? local->second->cluster_queue : workload.local_queue;
  }

  /// Makes the stop command deactivate the Workload, since Kueue would resume a job that someone else suspends.
  static void stop_through(const Workload* workload, const Top& top, Holding& holding) {
    if (!top.owner.stop.command.empty() && !contains(top.owner.stop.command, R"("suspend":true)")) return;
    if (workload == nullptr) {
      holding.owner.stop = {
          .caveat = with_client_name("Kueue would resume it. Add 'oc get workloads -A -o json' to the input.")};
      return;
    }
    std::vector<Ref> chain{{std::string(workload_kind), workload->name}};
    if (top.chain.back().kind == "CronJob") chain.push_back(top.chain.back());
    holding.owner.stop = stop_for(holding.project, chain, nullptr);
  }

  /// The Workload that the pod names, or else that of its nearest owner that has one. A LeaderWorkerSet has one for
  /// each replica.
  [[nodiscard]] const Workload* workload_of(Symbol space, const PodObject& pod, const Top& top) const {
    if (const auto named = workloads_.find({space, pod.workload}); named != workloads_.end()) return named->second;
    for (const Ref& ref : top.chain) {
      if (const auto found = by_owner_.find({space, ref}); found != by_owner_.end()) return found->second;
    }
    return nullptr;
  }

  void describe(Holding& holding, const PodObject& pod) {
    const Top top = scene_.owners.top_of(holding.project, {"Pod", holding.id}, pod.life.lineage);
    const Workload* const workload = workload_of(holding.project, pod, top);
    const auto label = holding.labels.find(queue_label);
    if (workload == nullptr && !label && !holding.labels.find("kueue.x-k8s.io/podset")) return;
    is_used_ = true;
    stop_through(workload, top, holding);
    const std::string queue = queue_of(
        holding.project, workload != nullptr ? *workload : Workload{.local_queue = std::string(label.value_or(""))});
    holding.queue = Symbol(queue);
    if (workload == nullptr) return;
    if (workload->waits && pod.node.empty()) {
      waiting_.erase({holding.project, workload->name});  // Its pods wait at Kueue's gate.
      if (!workload->reason.empty()) holding.reason = workload->reason;
    }
    draw(holding, *workload, queue, workload->waits ? workload->sets : std::vector<PodSet>{{pod.asks}});
  }

  void add_waiter(Symbol space, const Workload& workload) {
    const Ref self = workload.owners.empty() ? Ref{std::string(workload_kind), workload.name} : workload.owners.front();
    const OwnerObject* const owner = scene_.owners.find(space, self);
    const Lineage lineage = owner != nullptr ? owner->lineage : Lineage();
    Holding* const waiter = scene_.add_waiter(space, self, lineage, workload.sets);
    if (waiter == nullptr) return;
    is_used_ = true;
    const std::string queue = queue_of(space, workload);
    waiter->queue = Symbol(queue);
    waiter->since = workload.lineage.created;
    waiter->reason = workload.reason.empty() ? "its queue has not admitted it" : workload.reason;
    stop_through(&workload, scene_.owners.top_of(space, self, lineage), *waiter);
    draw(*waiter, workload, queue, workload.sets);
  }

  /// Without the Workloads, a Job that Kueue holds back can only be told by its label.
  void add_suspended_jobs() {
    for (const auto& [name, entry] : scene_.owners.all()) {
      const OwnerObject& job = entry.object;
      const auto local = job.lineage.labels.find(queue_label);
      if (job.self.kind != "Job" || !job.stopped || job.is_over || !local) continue;
      Holding* const waiter =
          scene_.add_waiter(name.first, job.self, job.lineage, {{job.pod, job.replicas.value_or(1)}});
      if (waiter == nullptr) continue;
      is_used_ = true;
      waiter->queue = Symbol(queue_of(name.first, {.local_queue = std::string(*local)}));
      waiter->since = job.lineage.created;
      waiter->reason = with_client_name("it is suspended; 'oc get workloads -A -o json' says why");
      stop_through(nullptr, scene_.owners.top_of(name.first, job.self, job.lineage), *waiter);
    }
  }

  using Limits = std::vector<std::pair<const Goods*, const Quota*>>;

  /// A site counts DRA's devices under a resource of its choice, which no container asks for.
  static Fraction amount_in(const Quota& quota, const Goods& goods, const Holding& holding,
                            const std::vector<PodSet>& sets) {
    const bool asks_for_cards = std::ranges::any_of(sets, [](const PodSet& set) { return !set.pod.claims.empty(); });
    if (!quota.unit || asks_for_cards || !quota.unit->cut.is_whole()) return demand_of(sets, goods.second);
    Fraction devices;
    for (const Placement& placement : holding.placements) {
      for (const Claim& claim : placement.claims) devices += claim.units;
    }
    return devices;
  }

  /// True if the flavor has what the holding asks for.
  static bool suits(const Limits& limits, const Holding& holding, const std::vector<PodSet>& sets) {
    const auto asked = catalogue::read_name(holding.placements.front().claims.front().unit.product.str()).product;
    return std::ranges::any_of(limits, [&](const auto& limit) {
      const auto& [goods, quota] = limit;
      if (!quota->unit || amount_in(*quota, *goods, holding, sets).is_zero()) return false;
      const auto offered = catalogue::read_name(quota->unit->product.str()).product;
      return !asked || !offered || asked->agrees(*offered);
    });
  }

  static bool was_given(const Workload& workload, const Holding& holding, const Goods& goods) {
    const auto own = holding.labels.find("kueue.x-k8s.io/podset");
    return std::ranges::any_of(workload.flavors, [&](const auto& set) {
      return own.value_or(set.first) == set.first && set.second.contains(goods.second) &&
             set.second.at(goods.second) == goods.first;
    });
  }

  /// An admitted workload uses the quota of its flavors. A waiting one is compared with the flavor that has the most
  /// room.
  void draw(Holding& holding, const Workload& workload, const std::string& queue, const std::vector<PodSet>& sets) {
    const bool has_quota = !workload.cluster_queue.empty();
    std::optional<Fraction> most_room;
    std::set<Symbol> products;
    for (const auto& [flavor, limits] : by_queue_[queue]) {
      std::vector<Draw> draws;
      std::optional<Fraction> room;
      Symbol product;
      for (const auto& [goods, quota] : limits) {
        const Fraction amount = amount_in(*quota, *goods, holding, sets);
        if (amount.is_zero() || (has_quota && !was_given(workload, holding, *goods))) continue;
        if (quota->drawn(holding.draws).is_zero()) draws.push_back({quota->scope, quota->metric, amount});
        if (!quota->unit) continue;
        room = std::min(room.value_or(INT32_MAX), quota->free().value_or(0));
        product = quota->unit->product;
      }
      if (!room || (!has_quota && !suits(limits, holding, sets))) continue;
      products.insert(product);
      if (has_quota) std::ranges::copy(draws, std::back_inserter(holding.draws));
      if (!has_quota && room > most_room) holding.needs = draws;
      most_room = std::max(most_room, room);
    }
    if (products.size() != 1 || !holding.placements.front().nodes.empty()) return;
    for (Claim& claim : holding.placements.front().claims) {
      if (claim.unit.product.empty()) claim.unit.product = *products.begin();
    }
  }

  const Scene& scene_;
  std::map<Name, const LocalQueue*> local_queues_;
  std::map<Name, const Workload*> workloads_;  ///< The Workloads that have not finished.
  std::map<Name, const Workload*> waiting_;
  std::map<std::pair<Symbol, Ref>, const Workload*> by_owner_;
  std::vector<std::pair<Goods, Quota>> limits_;
  /// By queue, and then by the flavor of the GPUs.
  std::map<std::string, std::map<Symbol, Limits>> by_queue_;
  bool is_used_ = false;
};

ObjectKind kind(std::string name, bool namespaced, std::any (*read)(Value),
                IfForbidden if_forbidden = IfForbidden::note) {
  std::string plural = lower(name) + "s";
  // A queue's flavors show which product a waiting workload wants.
  std::vector<Topic> topics{Topic::owners};
  if (name != "Workload") topics.push_back(Topic::quotas);
  return {.topics = std::move(topics),
          .name = std::move(name),
          .plural = std::move(plural),
          .group = std::string(kueue_api),
          .versions = {"v1beta2", "v1beta1", "v1alpha1"},
          .namespaced = namespaced,
          .if_forbidden = if_forbidden,
          .read = read};
}

}  // namespace

Layer kueue() {
  using kueue_limits::read_holder;
  return {.kinds = {kind(
                        "ClusterQueue", false, [](Value o) -> std::any { return ClusterQueue{read_holder(o)}; },
                        IfForbidden::warn_of_queues),
                    kind("Cohort", false, [](Value o) -> std::any { return Cohort{read_holder(o)}; }),
                    kind(
                        "LocalQueue", true,
                        [](Value o) -> std::any { return LocalQueue{o["spec"]["clusterQueue"].scalar()}; },
                        IfForbidden::warn_of_queues),
                    kind("ResourceFlavor", false,
                         [](Value o) -> std::any { return Flavor{selector_of(o["spec"]["nodeLabels"])}; }),
                    kind("Workload", true, read_workload)},
          .read_pod = read_workload_name,
          .finish = [](Scene& scene) { Admissions(scene).run(); }};
}

}  // namespace gpuacct::kubernetes
