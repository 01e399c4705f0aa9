#include "live.h"

#include "gpuacct/base/error.h"
#include "query.h"

namespace gpuacct::prometheus {
namespace {

constexpr std::string_view pod_labels =
    "__name__,cluster,namespace,pod,node,exported_namespace,exported_pod,exported_node,resource";
constexpr std::string_view container_labels = ",uid,container,exported_container,phase";
constexpr std::string_view wanted_resources = R"(resource!~"pods|ephemeral.storage|hugepages.*|attachable.*")";

/// `max by` has the server drop the labels that are not read, and the copies that replicas and leaders make.
Query reduced(std::string_view metric, std::string_view matcher, const std::string& labels,
              std::string divide_by = "pod") {
  return {
      [=](const std::string& more) { return fmt::format("max by ({}) ({}{{{}{}}})", labels, metric, matcher, more); },
      std::move(divide_by)};
}

Query whole(std::string_view metric, const std::string& label) {
  return {[=](const std::string& more) { return fmt::format(R"({}{{{}!=""{}}})", metric, label, more); }, label};
}

/// The labels serve only to split an invoice, and some servers have more of them than they can send.
std::string pod_labels_in(const Source& source, Interval window, Notes& notes) {
  try {
    return query_range(source, whole("kube_pod_labels", "pod"), window, source.step);
  } catch (const TooLarge& error) {
    notes.warn({"missing-pod-labels", source.label()}, "source {}: kube_pod_labels: {}", source.label(), error.what());
    return fmt::format(R"({{"{}": {{"start": {}, "end": {}}}}})", missing_labels, window.start.epoch, window.end.epoch);
  }
}

/// The scheduler's metric if the server has it for this time, else those of kube-state-metrics.
std::string requests_in(const Source& source, Interval window) {
  const auto ask = [&](std::string_view metric, std::string_view matcher, std::string_view more_labels) {
    const std::string labels = fmt::format("{}{}", pod_labels, more_labels);
    return query_range(source, reduced(metric, matcher, labels), window, source.step);
  };
  const auto ask_phases = [&] { return ask("kube_pod_status_phase", R"(phase=~"Pending|Running")", container_labels); };
  const auto ask_claims = [&] {
    return ask("kube_pod_resourceclaim_info", R"(pod!="")", ",uid,claim_name,resourceclaim_template_name");
  };
  std::string replies = ask("kube_pod_resource_request", wanted_resources, "");
  if (!replies.empty()) {
    const std::string claims = ask_claims();
    return claims.empty() ? replies : replies + claims + ask_phases();
  }
  replies = ask("kube_pod_container_resource_requests", wanted_resources, container_labels);
  if (replies.empty()) return replies;
  const std::string phases = ask_phases();
  if (phases.empty())
    fail(
        "it has kube_pod_container_resource_requests without kube_pod_status_phase, which tells the finished pods; "
        "keep that metric too");
  replies += phases + ask_claims();
  const std::string init = ask("kube_pod_init_container_resource_requests", wanted_resources, container_labels);
  if (init.empty()) return replies;
  return replies + init +
         ask("kube_pod_init_container_info", R"(pod!="")", ",uid,container,exported_container,restart_policy");
}

std::optional<std::string> history_in(const Source& source, Interval window, Notes& notes) {
  std::string replies = requests_in(source, window);
  if (replies.empty()) return std::nullopt;
  const std::string node_labels = "__name__,cluster,node,exported_node";
  const Query capacity =
      reduced("kube_node_status_capacity", R"(resource!~"cpu|memory|pods|ephemeral.storage|hugepages.*|attachable.*")",
              node_labels + ",resource", "node");
  const Query machines = reduced("kube_node_info", R"(provider_id!="")", node_labels + ",provider_id", "node");
  for (const Query& query : {capacity, whole("kube_node_labels", "node"), machines})
    replies += query_range(source, query, window, source.step);
  return replies + pod_labels_in(source, window, notes);
}

}  // namespace

void fetch_history(Fetch& fetch) {
  const Source& source = fetch.source;
  if (!source.prometheus || !fetch.wants(Topic::history)) return;
  for (const Interval window : fetch.windows(day)) {
    fetch.add([&source, window](Notes& notes) { return history_in(source, window, notes); }, window, source.step);
  }
}

}  // namespace gpuacct::prometheus
