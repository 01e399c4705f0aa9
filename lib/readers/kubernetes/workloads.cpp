#include "workloads.h"

#include <algorithm>
#include <tuple>

#include "client.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/time.h"
#include "gpuacct/readers/marks.h"

namespace gpuacct::kubernetes {
namespace {

/// A kubelet needs a moment past the deadline to report that a pod is gone.
constexpr Seconds termination_slack = 5 * minute;

class Describer {
 public:
  Describer(const Scene& scene, const Workloads& workloads, Instant now)
      : scene_(scene), in_(workloads), now_(now), cluster_(scene.cluster) {
    for (const auto& [name, entry] : in_.quotas) {
      if (!name.first.empty()) quotas_[name.first].push_back(&entry.object);
      if (entry.object.limits.empty()) continue;
      for (const Symbol member : entry.object.limits.front().members) quotas_[member].push_back(&entry.object);
    }
  }

  void run() {
    for (Holding& holding : cluster_.snapshot.holdings) {
      if (const PodObject* const pod = scene_.pods.find({holding.project, holding.id})) {
        describe(holding, *pod);
      } else {
        adopt(holding, {holding.uid.empty() ? "ResourceClaim" : "Pod", holding.id}, {});
      }
      draw_devices(holding);
    }
    for (Holding& holding : cluster_.snapshot.stand_ins)
      holding.draws = draws(holding.project, scene_.pods.find({holding.project, holding.id})->asks.demand);
    Sharers sharers;
    for (const auto& [name, entry] : scene_.pods) {
      for (const std::string& claim : entry.object.asks.device_claims) ++sharers[{name.first, claim}];
    }
    for (const auto& [name, entry] : scene_.pods) {
      const PodObject& pod = entry.object;
      if (pod.finished || !pod.node.empty() || pod.stands_in) continue;
      Holding waiter{.id = name.second, .uid = pod.uid, .project = name.first};
      waiter.placements = {{{}, scene_.asked_by(name.first, {pod.asks}, sharers)}};
      if (waiter.placements.front().claims.empty()) continue;
      describe(waiter, pod);
      cluster_.snapshot.waiting.push_back(std::move(waiter));
    }
    for (const auto& [name, entry] : scene_.owners.all()) add_owner(name.first, entry.object);
    if (unseen_ > 0) {
      cluster_.topics.notes(Topic::owners)
          .note({"missing-pod-owners", cluster_.name},
                "{}: the owners of {} are not all in the input, so they are guessed from labels and names; '{}' gives "
                "them",
                cluster_.name.str(), counted(unseen_, "pod"), owners_command);
    }
  }

 private:
  template <typename Amount>
  std::vector<Draw> draws(Symbol space, const Demand& demand, const Amount& amount_in) {
    std::vector<Draw> all;
    for (const QuotaObject* quota : quotas_[space]) {
      if (!std::ranges::all_of(quota->scopes, [&](const QuotaScope& scope) { return scope.takes_in(demand); }))
        continue;
      for (const Quota& limit : quota->limits) {
        const Fraction amount = amount_in(limit);
        if (!amount.is_zero() && limit.drawn(all).is_zero()) all.push_back({limit.scope, limit.metric, amount});
      }
    }
    return all;
  }

  std::vector<Draw> draws(Symbol space, const Demand& demand) {
    return draws(space, demand, [&](const Quota& limit) { return demand.of(limit.metric.str()); });
  }

  void draw_devices(Holding& holding) {
    const auto devices = [&](const Quota& limit) {
      Fraction units;
      if (!limit.unit || limit.metric.str().starts_with("requests.")) return units;
      for (const Placement& placement : holding.placements) {
        for (const Claim& claim : placement.claims) {
          const bool is_slice = !claim.unit.cut.mig.empty() && claim.unit.resource.str() == "gpu.nvidia.com";
          if ((is_slice ? Symbol("mig.nvidia.com") : claim.unit.resource) == limit.unit->resource) units += claim.units;
        }
      }
      return units;
    };
    std::ranges::copy(draws(holding.project, {}, devices), std::back_inserter(holding.draws));
  }

  void adopt(Holding& holding, const Ref& self, const Lineage& lineage) {
    if (!scene_.adopt(holding, self, lineage) && self.kind == "Pod") ++unseen_;
  }

  void describe(Holding& holding, const PodObject& pod) {
    const PodLife& life = pod.life;
    adopt(holding, {"Pod", holding.id}, life.lineage);
    holding.since = life.since;
    holding.reason = life.reason;
    holding.state = life.deadline      ? Holding::State::terminating
                    : pod.node.empty() ? Holding::State::waiting
                    : life.pending     ? Holding::State::starting
                                       : Holding::State::running;
    holding.uid = pod.uid;
    if (scene_.nodes.contains(pod.node)) {
      for (const Symbol partition : scene_.nodes.at(pod.node)->node.partitions) holding.partition = partition;
    }
    if (const auto own = life.deadline ? life.deadline : life.until; own && !pod.node.empty())
      holding.until = std::min(*own, holding.until.value_or(*own));
    holding.cpus = pod.asks.demand.of("cpu");
    holding.memory = pod.asks.demand.of("memory");
    if (!life.deadline || now_ <= *life.deadline + life.grace) holding.draws = draws(holding.project, pod.asks.demand);
    check_expiry(holding.project, {"Pod", holding.id}, life.lineage);
    if (!life.deadline || now_ < *life.deadline + termination_slack || pod.node.empty()) return;
    cluster_.snapshot.findings.push_back(
        {.check = Symbol("stuck-terminating"),
         .subject = holding.project.str() + "/" + holding.id,
         .message = fmt::format("the pod should have been gone by {}, and still holds its GPUs on {}",
                                rfc3339(*life.deadline), pod.node.str()),
         .fix = fmt::format("if the node is lost for good: {} delete pod {} --force --grace-period=0 -n {}",
                            client_name(), shell_word(holding.id), shell_word(holding.project.str())),
         .project = holding.project,
         .nodes = pod.node});
  }

  void check_expiry(Symbol space, const Ref& self, const Lineage& lineage) {
    const std::string& text = lineage.marks.unreadable;
    if (text.empty()) return;
    // Controllers copy marks to the objects that they make, so one finding covers all the copies.
    if (lineage.controller) {
      const OwnerObject* const above = scene_.owners.find(space, *lineage.controller);
      if (above != nullptr && above->lineage.marks.unreadable == text) return;
      if (!unreadable_.emplace(space, *lineage.controller, text).second) return;
    }
    Finding finding = unreadable_expiry(space, self.name, kind_name(self.kind), "gpuacct/expires", text);
    finding.fix = fmt::format("{} {} {} {} gpuacct/expires=YYYY-MM-DD --overwrite -n {}", client_name(),
                              lineage.label_unreadable ? "label" : "annotate", shell_word(lower(self.kind)),
                              shell_word(self.name), shell_word(space.str()));
    cluster_.snapshot.findings.push_back(std::move(finding));
  }

  /// A pod that admission refuses never exists, so its controller is listed as waiting instead.
  void add_refused(Symbol space, const OwnerObject& object, std::int64_t pods, std::string reason) {
    Holding* const waiter = scene_.add_waiter(space, object.self, object.lineage, {{object.pod, pods}});
    if (waiter == nullptr) return;
    waiter->reason = std::move(reason);
    waiter->needs = draws(space, object.pod.demand);
  }

  void add_workbench(Symbol space, const std::string& name, const OwnerObject& object) {
    const OwnerObject* const set = scene_.owners.find(space, {"StatefulSet", name});
    const bool has_pod = in_.pod_namespaces.contains(space)
                             ? in_.running.contains({space, name})
                             : object.present > 0 || (set != nullptr && set->present > 0);
    Workbench bench{.project = space,
                    .name = name,
                    .state = object.stopped ? Workbench::State::stopped
                             : has_pod      ? Workbench::State::running
                                            : Workbench::State::wanted,
                    .stopped_since = object.stopped_since,
                    .claims = object.pod.claims,
                    .needs = draws(space, object.pod.demand)};
    // An event outlives its cause, so it is shown only while the pod is missing.
    if (bench.state == Workbench::State::wanted) {
      bench.refusal = object.refusal.empty() ? scene_.owners.refusal(space, {"StatefulSet", name}) : object.refusal;
      add_refused(space, object, 1, bench.refusal.empty() ? "it is started and has no pod" : bench.refusal);
    }
    cluster_.snapshot.workbenches.push_back(std::move(bench));
  }

  void add_owner(Symbol space, const OwnerObject& object) {
    const Ref above = object.lineage.controller.value_or(Ref());
    // A controller's old revisions keep their old marks, and have no pod to which those could apply.
    const bool is_history = object.lineage.controller && object.is_over && object.present == 0;
    if (!is_history) check_expiry(space, object.self, object.lineage);
    if (object.self.kind == "Notebook") return add_workbench(space, object.self.name, object);
    if (above.kind == "Notebook") {
      if (object.self.kind == "StatefulSet" && !scene_.owners.saw("Notebook")) add_workbench(space, above.name, object);
      return;
    }
    const std::int64_t missing = object.stopped ? 0 : object.replicas.value_or(0) - object.present;
    // A Deployment repeats what its ReplicaSets say, and a DeploymentConfig its ReplicationControllers.
    if (missing <= 0 || (object.self.kind == "Deployment" && scene_.owners.saw("ReplicaSet"))) return;
    if (object.self.kind == "DeploymentConfig" && scene_.owners.saw("ReplicationController")) return;
    if (std::string reason = scene_.owners.refusal(space, object.self); !reason.empty())
      add_refused(space, object, missing, std::move(reason));
  }

  const Scene& scene_;
  const Workloads& in_;
  Instant now_;
  Cluster& cluster_;
  std::map<Symbol, std::vector<const QuotaObject*>> quotas_;
  /// Unreadable marks that were reported, by controller.
  std::set<std::tuple<Symbol, Ref, std::string>> unreadable_;
  std::size_t unseen_ = 0;
};

}  // namespace

PodLife read_life(Value pod) {
  const Value metadata = pod["metadata"];
  const Value status = pod["status"];
  PodLife life{
      .lineage = read_lineage(metadata),
      .since = instant_of(status["startTime"]),
      .pending = status["phase"].text() == "Pending",
      .deadline = instant_of(metadata["deletionTimestamp"]),
      .grace = std::clamp<Seconds>(metadata["deletionGracePeriodSeconds"].integer().value_or(0), 0, 3650 * day)};
  if (const Value limit = pod["spec"]["activeDeadlineSeconds"]; limit.exists() && life.since)
    life.until = *life.since + count_of(limit);
  for (const Value container : status["containerStatuses"].items()) {
    if (const Value why = container["state"]["waiting"]["reason"]; why.exists()) life.reason = why.text();
  }
  for (const Value condition : status["conditions"].items()) {
    if (condition["type"].text() != "PodScheduled") continue;
    if (!condition["status"].is_true()) {
      life.reason = condition[condition["message"].exists() ? "message" : "reason"].text();
    } else if (const auto scheduled = instant_of(condition["lastTransitionTime"])) {
      life.since = scheduled;
    }
  }
  if (!life.since) life.since = life.lineage.created;
  return life;
}

void describe_workloads(const Scene& scene, const Workloads& workloads, Instant now) {
  Describer(scene, workloads, now).run();
}

}  // namespace gpuacct::kubernetes
