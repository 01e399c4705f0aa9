#include "gpuacct/base/error.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "objects.h"
#include "resources.h"

namespace gpuacct::kubernetes {
namespace {

/// `requests.<resource>`, or the key of a DRA device class.
std::optional<Unit> gpu_limited_by(std::string_view key) {
  if (std::string_view device_class = key; strip_suffix(device_class, ".deviceclass.resource.k8s.io/devices")) {
    const bool is_gpu = contains(device_class, "gpu") || device_class == "mig.nvidia.com";
    return is_gpu ? std::optional(Unit{.resource = Symbol(device_class)}) : std::nullopt;
  }
  const Resource resource = strip_prefix(key, "requests.") ? classify(key) : Resource();
  return resource.kind == Resource::Kind::gpu ? std::optional(resource.unit) : std::nullopt;
}

/// The server accepts `limits.nvidia.com/gpu` and a bare `nvidia.com/gpu`, and they block nothing.
bool is_without_effect(std::string_view key) {
  strip_prefix(key, "limits.");
  return classify(key).kind == Resource::Kind::gpu;
}

std::string describe_scopes(Value spec) {
  std::vector<std::string> scopes;
  for (const Value scope : spec["scopes"].items()) scopes.push_back(scope.scalar());
  for (const Value match : spec["scopeSelector"]["matchExpressions"].items()) {
    scopes.push_back(match["scopeName"].scalar() + " " + match["operator"].scalar());
    for (const Value value : match["values"].items()) scopes.back() += " " + value.scalar();
  }
  return scopes.empty() ? "" : "pods in scope " + join(scopes, ", ");
}

QuotaObject read_limits(Value spec, Value status, const Quota& common) {
  QuotaObject object;
  // The status is what admission enforces; a quota that was just made has none yet.
  for (const auto& [key, hard] : (status["hard"].exists() ? status : spec)["hard"].members()) {
    if (is_without_effect(key)) {
      object.keys_without_effect.emplace_back(key);
      continue;
    }
    Quota& quota = object.limits.emplace_back(common);
    quota.metric = Symbol(key);
    quota.unit = gpu_limited_by(key);
    within(key, [&, &key = key, &hard = hard] {
      quota.limit = parse_quantity(hard.scalar());
      if (status["used"][key].exists()) quota.used = parse_quantity(status["used"][key].scalar());
      if (quota.limit < 0 || quota.used.value_or(0) < 0) fail("a quota cannot be negative");
    });
  }
  return object;
}

}  // namespace

QuotaObject read_resource_quota(Value object) {
  return read_limits(object["spec"], object["status"],
                     {.project = Symbol(object["metadata"]["namespace"].scalar()),
                      .scope = Symbol(object["metadata"]["name"].scalar()),
                      .applies_to = describe_scopes(object["spec"])});
}

QuotaObject read_cluster_quota(Value object) {
  Quota common{.scope = Symbol(object["metadata"]["name"].scalar()),
               .applies_to = describe_scopes(object["spec"]["quota"])};
  for (const Value member : object["status"]["namespaces"].items())
    common.members.emplace_back(member["namespace"].scalar());
  if (common.members.size() == 1) common.project = common.members.front();
  return read_limits(object["spec"]["quota"], object["status"]["total"], common);
}

}  // namespace gpuacct::kubernetes
