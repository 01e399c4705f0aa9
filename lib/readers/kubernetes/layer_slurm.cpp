#include <algorithm>

#include "gpuacct/base/text.h"
#include "layers.h"

/// Slurm on Kubernetes. Under Slinky's operator and CoreWeave's SUNK, pods are Slurm's nodes. Under slurm-bridge and
/// SUNK's scheduler, pods are also Slurm jobs. This file only records those links as witnesses; the audit joins the two
/// clusters.
namespace gpuacct::kubernetes {
namespace {

using enum Witness::Kind;

constexpr std::string_view hostname_label = "nodeset.slinky.slurm.net/pod-hostname";
constexpr std::string_view job_label = "scheduler.slinky.slurm.net/slurm-jobid";
constexpr std::string_view sunk = "sunk.coreweave.com/";
constexpr std::string_view sunk_node_label = "sunk.coreweave.com/running";

void find_managed_node(Value object, NodeObject& node) {
  const auto is_bridges = [](Value taint) { return taint["key"].text() == "slinky.slurm.net/managed-node"; };
  if (std::ranges::none_of(object["spec"]["taints"].items(), is_bridges)) return;
  const std::string_view name = object["metadata"]["labels"]["slinky.slurm.net/slurm-nodename"].text();
  node.witnesses.push_back(
      {.kind = runs_node, .source = name.empty() ? node.node.name : Symbol(name), .nodes = node.node.name});
}

/// Nothing unless SUNK's scheduler placed the pod; empty if the pod does not say which job it is.
std::optional<std::string> sunk_job(const PodView& view) {
  std::optional<std::string> job;
  for (const auto& [key, value] : view.annotations.members()) {
    if (!key.starts_with(sunk)) continue;
    if (!job) job.emplace();
    if (key.ends_with("job-id")) job = value.scalar();
  }
  return job;
}

void find_slurm_in_pod(const PodView& view, PodObject& pod) {
  if (const Value name = view.labels[hostname_label]; name.exists()) {
    pod.witnesses.push_back(view.witness(runs_node, name.scalar()));
  } else if (view.labels[sunk_node_label].exists()) {
    pod.witnesses.push_back(view.witness(runs_node, view.metadata["name"].scalar()));
  } else if (pod.wants_gpus()) {
    const auto job = view.labels[job_label].exists() ? view.labels[job_label].scalar() : sunk_job(view);
    if (job) pod.witnesses.push_back(view.witness(is_job, *job));
  }
}

std::optional<Witness> find_slurm_in_samples(const SampledPod& pod) {
  const std::string& name = pod.name.str();
  if (const std::string_view host = pod.label(hostname_label); !host.empty()) return pod.witness(runs_node, host);
  if (const std::string_view job = pod.label(job_label); !job.empty()) return pod.witness(is_job, job);
  if (!pod.label(sunk_node_label).empty()) return pod.witness(runs_node, name);
  // Metrics seldom have pods' labels. Slinky's chart names its pods RELEASE-worker-HOST, and once -compute-.
  for (const std::string_view start : {"slurm-worker-", "slurm-compute-"}) {
    if (pod.labels.empty() && contains(name, start)) return pod.witness(runs_node, after(name, start));
  }
  return std::nullopt;
}

}  // namespace

Layer slurm_on_kubernetes() {
  return {.read_node = find_managed_node, .read_pod = find_slurm_in_pod, .read_sampled_pod = find_slurm_in_samples};
}

}  // namespace gpuacct::kubernetes
