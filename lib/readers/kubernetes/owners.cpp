#include "owners.h"

#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/time.h"
#include "kinds.h"
#include "objects.h"

namespace gpuacct::kubernetes {
namespace {

constexpr std::size_t longest_chain = 12;  // Owner references can form a ring.

std::string key_of(const Ref& ref) { return ref.kind + "/" + ref.name; }

std::optional<Ref> owner_by_labels(Value labels) {
  for (const auto& [label, kind] : {std::pair{"notebook-name", "Notebook"},
                                    {"serving.kserve.io/inferenceservice", "InferenceService"},
                                    {"leaderworkerset.sigs.k8s.io/name", "LeaderWorkerSet"},
                                    {"jobset.sigs.k8s.io/jobset-name", "JobSet"}}) {
    if (!labels[label].text().empty()) return Ref{kind, labels[label].scalar()};
  }
  // ModelMesh names a runtime's pods SERVICE-RUNTIME.
  std::string_view runtime = labels["name"].text();
  const std::string_view service = labels["modelmesh-service"].text();
  if (!service.empty() && strip_prefix(runtime, service) && strip_prefix(runtime, "-"))
    return Ref{"ServingRuntime", std::string(runtime)};
  return std::nullopt;
}

Marks marks_in(Value map) {
  const Value keep = map["gpuacct/keep"];
  return read_marks(keep.exists() ? std::optional(keep.scalar()) : std::nullopt, map["gpuacct/expires"].scalar());
}

/// How many indexes `1,3-5` stands for.
std::int64_t indexes_in(std::string_view list) {
  std::int64_t count = 0;
  for (const std::string_view range : split(list, ',')) {
    const auto first = to_integer(before(range, "-"));
    if (!first || *first > INT32_MAX) continue;
    count += std::clamp<std::int64_t>(to_integer(after(range, "-")).value_or(*first), *first, INT32_MAX) - *first + 1;
  }
  return count;
}

/// The pods that a Job wants at once. One without `completions` starts no more when one has succeeded.
std::int64_t pods_wanted(Value spec, Value status) {
  const std::int64_t parallelism = count_of(spec["parallelism"], 1);
  const std::int64_t succeeded =
      count_of(status["succeeded"]) + std::ssize(status["uncountedTerminatedPods"]["succeeded"].items());
  if (!spec["completions"].integer()) return succeeded > 0 ? 0 : parallelism;
  const std::int64_t left = count_of(spec["completions"]) - succeeded - indexes_in(status["failedIndexes"].text());
  return std::clamp<std::int64_t>(left, 0, parallelism);
}

void read_progress(Value object, OwnerObject& owner) {
  const Value spec = object["spec"];
  const Value status = object["status"];
  const std::string& kind = owner.self.kind;
  if (kind == "Notebook") {
    const Value stop = object["metadata"]["annotations"]["kubeflow-resource-stopped"];
    // Any value stops it, but this one only while it is being set up.
    owner.stopped = stop.exists() && stop.text() != "odh-notebook-controller-lock";
    owner.stopped_since = instant_of(stop);
    owner.present = status["readyReplicas"].integer().value_or(0);
  } else if (kind == "Job") {
    owner.replicas = pods_wanted(spec, status);
    owner.present = count_of(status["active"]);
    if (spec["podReplacementPolicy"].text() == "Failed") owner.present += count_of(status["terminating"]);
    owner.stopped = spec["suspend"].is_true();
    if (const auto start = instant_of(status["startTime"]);
        start && !owner.stopped && spec["activeDeadlineSeconds"].exists())
      owner.until = *start + count_of(spec["activeDeadlineSeconds"]);
  } else {
    owner.replicas = spec["replicas"].integer();
    owner.present = status["replicas"].integer().value_or(0);
    owner.stopped = owner.is_over = owner.replicas == 0;
  }
  for (const Value condition : status["conditions"].items()) {
    const std::string_view type = condition["status"].is_true() ? condition["type"].text() : "";
    if (type == "ReplicaFailure") owner.refusal = condition["message"].text();
    const bool ends = type == "Complete" || type == "Failed" || type == "SuccessCriteriaMet" || type == "FailureTarget";
    if (kind == "Job" && ends) owner.stopped = owner.is_over = true;
  }
}

OwnerObject read_owner(std::string_view kind, Value object) {
  OwnerObject owner{.self = {std::string(kind), object["metadata"]["name"].scalar()}};
  owner.lineage = read_lineage(object["metadata"]);
  if (kind == "RayJob") owner.may_suspend = object["spec"]["shutdownAfterJobFinishes"].is_true();
  if (kind == "LeaderWorkerSet") owner.replicas = object["spec"]["replicas"].integer();
  const auto with_template = {"Notebook", "StatefulSet",           "ReplicaSet",      "Deployment",
                              "Job",      "ReplicationController", "DeploymentConfig"};
  if (std::ranges::count(with_template, kind) == 0) return owner;
  read_progress(object, owner);
  const Value spec = object["spec"]["template"]["spec"];
  const bool is_workbench = kind == "Notebook" || owner.lineage.controller.value_or(Ref()).kind == "Notebook";
  try {
    if (is_workbench || spec["resourceClaims"].exists() || !claims_of(spec).empty()) owner.pod = read_template(spec);
  } catch (const Error& error) {
    // The server does not check a Notebook's template, so one user's typo must not refuse the whole cluster.
    if (kind != "Notebook") throw;
    owner.refusal = error.what();
  }
  return owner;
}

/// Guesses the owner of an object that is not in the input, from the object's name or the pod's labels.
std::optional<Ref> guess_above(const Ref& missing, const Lineage& pod, const LabelSet& labels) {
  // A TrainJob gives its name to its JobSet.
  if (missing.kind == "JobSet" && labels.find("trainer.kubeflow.org/trainjob-ancestor-step"))
    return Ref{"TrainJob", missing.name};
  std::string_view name = missing.name;
  if (missing.kind == "ReplicaSet" && !pod.template_hash.empty() && strip_suffix(name, "-" + pod.template_hash))
    return Ref{"Deployment", std::string(name)};
  return pod.labelled == missing ? std::nullopt : pod.labelled;
}

/// The earliest expiry date applies, so one mark cannot postpone another. The user named nearest the top owner wins.
void inherit(Top& top, const Lineage& lineage) {
  top.owner.keep = top.owner.keep || lineage.marks.keep;
  if (const auto expires = lineage.marks.expires)
    top.owner.expires = std::min(*expires, top.owner.expires.value_or(*expires));
  if (!lineage.user.empty()) top.user = lineage.user;
}

}  // namespace

std::optional<Instant> instant_of(Value value) {
  const auto stamp = parse_timestamp(value.text());
  return stamp ? std::optional(TimeZone().instant(*stamp)) : std::nullopt;
}

std::int64_t count_of(Value value, std::int64_t otherwise) {
  return std::clamp<std::int64_t>(value.integer().value_or(otherwise), 0, INT32_MAX);
}

std::string kind_in_full(std::string_view group, std::string_view kind) {
  const auto built_in = {"Job", "CronJob", "StatefulSet", "Deployment", "DaemonSet", "ReplicaSet"};
  const bool is_another = contains(group, ".") && std::ranges::count(built_in, kind) > 0;
  return is_another ? fmt::format("{}.{}", kind, group) : std::string(kind);
}

Ref ref_to(Value reference) {
  return {kind_in_full(group_of(reference["apiVersion"]), reference["kind"].scalar()), reference["name"].scalar()};
}

Lineage read_lineage(Value metadata) {
  const Value labels = metadata["labels"];
  const Value annotations = metadata["annotations"];
  Lineage lineage{.labelled = owner_by_labels(labels),
                  .template_hash = labels["pod-template-hash"].scalar(),
                  .user = Symbol(annotations["opendatahub.io/username"].text()),
                  .created = instant_of(metadata["creationTimestamp"])};
  lineage.labels = labels_in(labels);
  lineage.marks = marks_in(labels);
  lineage.label_unreadable = !lineage.marks.unreadable.empty();
  lineage.marks.add(marks_in(annotations));
  for (const Value owner : metadata["ownerReferences"].items()) {
    if (owner["controller"].is_true()) lineage.controller = ref_to(owner);
  }
  return lineage;
}

void Owners::saw_kind(std::string_view kind) {
  if (!kinds_.contains(kind)) kinds_.emplace(kind);
}

void Owners::add(std::string_view kind, Value object) {
  const Value metadata = object["metadata"];
  const Symbol space(metadata[kind == "Namespace" || kind == "Project" ? "name" : "namespace"].scalar());
  const std::int64_t version = to_integer(metadata["resourceVersion"].scalar()).value_or(0);
  if (kind == "Event") {
    if (object["reason"].text() != "FailedCreate") return;
    const Value about = object[object["regarding"].exists() ? "regarding" : "involvedObject"];
    refusals_.put({space, key_of({about["kind"].scalar(), about["name"].scalar()})},
                  {version, object[object["note"].exists() ? "note" : "message"].scalar()});
    return;
  }
  // Knative's Service owns pods; the core one of the same name does not.
  if (space.empty() || (kind == "Service" && !contains(object["apiVersion"].text(), "/"))) return;
  OwnerObject owner =
      read_owner(kind == "Project" ? "Namespace" : kind_in_full(group_of(object["apiVersion"]), kind), object);
  std::string key = key_of(owner.self);
  objects_.put({space, std::move(key)}, {version, std::move(owner)});
}

void Owners::absorb(Owners& other) {
  objects_.absorb(other.objects_);
  refusals_.absorb(other.refusals_);
  kinds_.merge(other.kinds_);
}

const OwnerObject* Owners::find(Symbol space, const Ref& ref) const { return objects_.find({space, key_of(ref)}); }

std::string Owners::refusal(Symbol space, const Ref& ref) const {
  const OwnerObject* const object = find(space, ref);
  if (object != nullptr && !object->refusal.empty()) return object->refusal;
  const std::string* const event = refusals_.find({space, key_of(ref)});
  return event != nullptr ? *event : "";
}

Top Owners::top_of(Symbol space, const Ref& self, const Lineage& lineage) const {
  Top top{.labels = lineage.labels};
  if (const OwnerObject* const project = find(space, {"Namespace", space.str()})) inherit(top, project->lineage);
  inherit(top, lineage);
  std::vector<Ref>& chain = top.chain = {self};
  std::optional<Ref> next = lineage.controller;
  // A label that names an owner is trusted only if the input does not list that kind of owner.
  if (!next && self.kind == "Pod" && lineage.labelled && !saw(lineage.labelled->kind)) next = lineage.labelled;
  while (next && chain.size() < longest_chain && std::ranges::count(chain, *next) == 0) {
    chain.push_back(*next);
    const OwnerObject* const object = find(space, *next);
    if (object != nullptr) {
      inherit(top, object->lineage);
      top.labels.add(object->lineage.labels);
      if (!top.until) top.until = object->until;
    }
    // The leader of a LeaderWorkerSet is a pod that owns other pods, and it has the same labels as they do.
    top.seen = top.seen && (object != nullptr || next->kind == "Pod");
    next = object != nullptr ? object->lineage.controller : guess_above(*next, lineage, top.labels);
  }
  const OwnerObject* const object = find(space, chain.back());
  top.owner.kind = kind_name(chain.back().kind);
  top.owner.name = chain.back().name;
  top.owner.stop = stop_for(space, chain, object);
  if (object == nullptr && chain.size() > 1) {
    std::string& caveat = top.owner.stop.caveat;
    caveat += fmt::format("{}The {} is not in the input: check that it has no owner and no gpuacct/keep label.",
                          caveat.empty() ? "" : " ", chain.back().kind);
  }
  return top;
}

}  // namespace gpuacct::kubernetes
