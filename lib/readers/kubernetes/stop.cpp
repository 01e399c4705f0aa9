#include <algorithm>

#include "client.h"
#include "gpuacct/base/format.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/unicode.h"
#include "owners.h"

/// The command that stops each kind of owner. It acts on the top owner, since an owner would recreate a deleted pod and
/// scale its children back up.
namespace gpuacct::kubernetes {
namespace {

bool is_one_of(std::string_view kind, std::initializer_list<std::string_view> kinds) {
  return std::ranges::count(kinds, kind) > 0;
}

/// No real object has a name that could be taken for an option, or that would not fit on a line.
bool is_name(const std::string& name) { return !name.empty() && name.front() != '-' && printable(name) == name; }

/// The resource name for kubectl. Several projects use the same kind names, so a kind with a group keeps it:
/// `jobs.batch.volcano.sh`.
std::string resource_of(std::string_view kind) {
  return lower(contains(kind, ".") ? fmt::format("{}s.{}", before(kind, "."), after(kind, ".")) : kind);
}

class Target {
 public:
  Target(Symbol space, const Ref& ref)
      : object_(shell_word(resource_of(ref.kind)) + " " + shell_word(ref.name)), space_(shell_word(space.str())) {}

  [[nodiscard]] std::string run(std::string_view verb, std::string_view arguments = "") const {
    return fmt::format("{} {} {}{}{} -n {}", client_name(), verb, object_, arguments.empty() ? "" : " ", arguments,
                       space_);
  }
  [[nodiscard]] std::string patch(std::string_view spec) const {
    return run("patch", fmt::format(R"(--type=merge -p '{{"spec":{}}}')", spec));
  }
  [[nodiscard]] Stop suspend() const {
    return {patch(R"({"suspend":true})"), patch(R"({"suspend":false})"),
            "Its pods are deleted, and start from the beginning when it is resumed."};
  }

 private:
  std::string object_;
  std::string space_;
};

Stop stop_cron_job(Symbol space, const std::vector<Ref>& chain) {
  Stop stop = Target(space, chain.back()).suspend();
  // Suspending a CronJob only keeps it from making more Jobs.
  const Stop job = stop_for(space, {chain[chain.size() - 2]}, nullptr);
  if (job.undo.empty()) return {.caveat = "Suspend it, and then stop the job that it has made."};
  return {stop.command + " && " + job.command, stop.undo + " && " + job.undo, stop.caveat};
}

}  // namespace

Symbol kind_name(std::string_view kind) {
  if (kind == "Notebook") return Symbol("workbench");
  if (is_one_of(kind, {"InferenceService", "LLMInferenceService", "ServingRuntime"})) return Symbol("model-server");
  if (is_one_of(kind, {"VirtualMachine", "VirtualMachineInstance"})) return Symbol("vm");
  if (kind == "Job.batch.volcano.sh") return Symbol("volcano-job");
  return Symbol(lower(before(kind, ".")));
}

Stop stop_for(Symbol space, const std::vector<Ref>& chain, const OwnerObject* top) {
  const std::optional<std::int64_t> replicas = top != nullptr ? top->replicas : std::nullopt;
  const auto& [kind, name] = chain.back();
  const auto is_valid = [](const Ref& ref) { return is_name(ref.kind) && is_name(ref.name); };
  if (!is_name(space.str()) || !std::ranges::all_of(chain, is_valid))
    return {.caveat = "Its name is not one that Kubernetes allows."};
  const Target target(space, chain.back());
  if (kind == "Notebook") {
    return {target.run("annotate", R"x(kubeflow-resource-stopped="$(date -u +%Y-%m-%dT%H:%M:%SZ)" --overwrite)x"),
            target.run("annotate", "kubeflow-resource-stopped-"), "Unsaved work in its memory is lost."};
  }
  if (is_one_of(kind, {"InferenceService", "LLMInferenceService"})) {
    return {target.run("annotate", "serving.kserve.io/stop=true --overwrite"),
            target.run("annotate", "serving.kserve.io/stop-"),
            "KServe from before mid-2025 ignores this annotation; there it has to be deleted."};
  }
  if (kind == "ServingRuntime") {
    return {target.patch(R"({"replicas":0})"), target.patch(R"({"replicas":null})"),
            "Every model that this runtime serves stops."};
  }
  if (is_one_of(kind, {"Deployment", "StatefulSet", "ReplicaSet", "ReplicationController", "DeploymentConfig",
                       "LeaderWorkerSet"})) {
    return {target.run("scale", "--replicas=0"),
            target.run("scale", fmt::format("--replicas={}", replicas.value_or(1))),
            replicas ? "" : "The undo command assumes that it had one replica."};
  }
  if (kind == "CronJob" && chain.size() > 1) return stop_cron_job(space, chain);
  if (kind == "Workload.kueue.x-k8s.io")
    return {target.patch(R"({"active":false})"), target.patch(R"({"active":true})"), target.suspend().caveat};
  if (kind == "Job.batch.volcano.sh") {
    return {.command = target.run("delete", "--wait=false"),
            .caveat = fmt::format("To keep it for later, use 'vcctl job suspend -N {} -n {}' instead.",
                                  shell_word(name), shell_word(space.str()))};
  }
  if (kind == "RayCluster" && top == nullptr)
    return {.caveat = "A RayJob or a RayService may own it, and would undo its suspension."};
  if (kind == "RayJob" && (top == nullptr || !top->may_suspend)) {
    return {.caveat = "Only a RayJob with shutdownAfterJobFinishes may be suspended. This deletes it: " +
                      target.run("delete")};
  }
  if (is_one_of(kind, {"Job", "JobSet", "RayJob", "RayCluster", "AppWrapper", "TrainJob"})) return target.suspend();
  if (is_one_of(kind, {"PyTorchJob", "TFJob", "MPIJob", "XGBoostJob", "PaddleJob", "JAXJob"})) {
    return {target.patch(R"({"runPolicy":{"suspend":true}})"), target.patch(R"({"runPolicy":{"suspend":false}})"),
            target.suspend().caveat};
  }
  if (kind == "VirtualMachine") {
    const std::string machine = fmt::format("{} -n {}", shell_word(name), shell_word(space.str()));
    return {"virtctl stop " + machine, "virtctl start " + machine};
  }
  if (is_one_of(kind, {"Pod", "ResourceClaim"})) return {.command = target.run("delete", "--wait=false")};
  return {.caveat = fmt::format("No way to pause a {} is known. This deletes it: {}", kind, target.run("delete"))};
}

}  // namespace gpuacct::kubernetes
