#include "live_readings.h"

#include "gpuacct/base/text.h"
#include "query.h"

namespace gpuacct::prometheus {
namespace {

using Expression = std::function<std::string(const std::string& matchers)>;

constexpr std::string_view reading_labels =
    "cluster,namespace,pod,exported_namespace,exported_pod,pod_namespace,pod_name";
constexpr std::string_view device_labels =
    "container,node,Hostname,hostname,UUID,uuid,gpu,modelName,GPU_I_ID,GPU_I_PROFILE,vgpu";

/// The five minutes before an instant, without the instant itself.
std::string over_slot(std::string_view function, std::string_view metric, const std::string& matchers) {
  return fmt::format("{}({}{{{}}}[5m] offset 1ms)", function, metric, matchers);
}

/// Only the devices that carry a pod's name, in any of its spellings.
std::string of_pods(std::string_view function, std::string_view metric, const std::string& matchers) {
  std::vector<std::string> parts;
  for (const std::string label : {"pod", "exported_pod", "pod_name"})
    parts.push_back(over_slot(function, metric, label + R"(!="")" + matchers));
  return fmt::format("max by ({},{}) ({})", reading_labels, device_labels, join(parts, " or "));
}

/// Functions drop a metric's name. The one that it gets here tells the reader what was asked.
Query named(std::string_view metric, Expression expression, std::string divide_by) {
  return {[metric, expression = std::move(expression)](const std::string& matchers) {
            return fmt::format(R"(label_replace({}, "__name__", "gpuacct:{}:5m", "", ""))", expression(matchers),
                               metric);
          },
          std::move(divide_by)};
}

Query gauge(std::string_view function, std::string_view metric) {
  return named(metric, [=](const std::string& matchers) { return of_pods(function, metric, matchers); }, "UUID");
}

/// The cards that carry no pod's name, while they are busy.
std::string busy_without_pod(const std::string& matchers) {
  const std::string unnamed = R"(pod="",exported_pod="",pod_name="")" + matchers;
  return fmt::format("max by (cluster,{}) ({}) >= 10", device_labels,
                     over_slot("avg_over_time", "DCGM_FI_DEV_GPU_UTIL", unnamed));
}

std::string memory_size(const std::string& matchers) {
  const std::string usable = of_pods("max_over_time", "DCGM_FI_DEV_FB_USED", matchers) + " + " +
                             of_pods("min_over_time", "DCGM_FI_DEV_FB_FREE", matchers);
  return fmt::format("{0} + {1} or {0}", usable, of_pods("max_over_time", "DCGM_FI_DEV_FB_RESERVED", matchers));
}

/// Of the pods that have a GPU. Where the exporter's label `pod` is its own, that of the workload is put in its place.
Query cores(const Source& source) {
  constexpr std::string_view metric = "container_cpu_usage_seconds_total";
  std::string holders =
      of_pods("max_over_time", "DCGM_FI_DEV_FB_USED", source.selector.empty() ? "" : "," + source.selector);
  for (const char* label : {"pod_name", "exported_pod"})
    holders = fmt::format(R"x(label_replace({}, "pod", "$1", "{}", "(.+)"))x", holders, label);
  const auto expression = [=](const std::string& matchers) {
    return fmt::format(R"(max by (cluster,namespace,pod,container) (rate({}{{container!="",container!="POD"{}}}[5m])))"
                       " and on (pod) {}",
                       metric, matchers, holders);
  };
  return named(metric, expression, "pod");
}

std::optional<std::string> readings_in(const Source& source, Interval window) {
  // Each sample is of the slot that it ends. A slot that has not ended is left for the next time.
  const Interval ends{window.start + Slot::length, window.end + 1};
  if (window.start.epoch / Slot::length == window.end.epoch / Slot::length) return std::nullopt;
  const auto ask = [&](const Query& query) { return query_range(source, query, ends, Slot::length); };
  std::string replies = ask(gauge("avg_over_time", "DCGM_FI_DEV_GPU_UTIL"));
  replies += ask(gauge("avg_over_time", "DCGM_FI_PROF_GR_ENGINE_ACTIVE"));
  replies += ask(gauge("max_over_time", "DCGM_FI_DEV_FB_USED"));
  if (!replies.empty()) replies += ask(named("DCGM_FI_DEV_FB_TOTAL", memory_size, "UUID")) + ask(cores(source));
  replies += ask(named("DCGM_FI_DEV_GPU_UTIL", busy_without_pod, "UUID"));
  return replies.empty() ? std::nullopt : std::optional(replies);
}

}  // namespace

void fetch_readings(Fetch& fetch) {
  const Source& source = fetch.source;
  if (!source.prometheus || !fetch.wants(Topic::readings)) return;
  for (const Interval window : fetch.windows(day))
    fetch.add([&source, window](Notes&) { return readings_in(source, window); }, window, Slot::length);
}

}  // namespace gpuacct::prometheus
