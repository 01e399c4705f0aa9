#include <algorithm>

#include "client.h"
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

std::string describe_scopes(const std::vector<QuotaScope>& scopes) {
  std::vector<std::string> parts;
  for (const QuotaScope& scope : scopes) {
    const bool is_plain = scope.comparison == "Exists";
    parts.emplace_back(trim(scope.name + (is_plain ? "" : " " + scope.comparison + " " + join(scope.values, " "))));
  }
  return parts.empty() ? "" : "pods in scope " + join(parts, ", ");
}

/// The way to change the hard limits of one quota.
struct Patch {
  std::string object;  ///< The command up to its patch.
  bool is_shared = false;

  /// The command up to the new limits. The text between this and the closing part is inside the shell's single quotes.
  [[nodiscard]] std::string opening() const {
    return fmt::format(R"({} patch {} --type=merge -p '{{"spec":{}{{"hard":{{)", client_name(), object,
                       is_shared ? R"({"quota":)" : "");
  }
  [[nodiscard]] std::string closing() const { return is_shared ? "}}}}'" : "}}}'"; }
};

Finding without_effect(std::string_view key, const Fraction& hard, const Quota& common, Value all, const Patch& patch) {
  std::string_view resource = key;
  strip_prefix(resource, "limits.");
  const std::string real = fmt::format("requests.{}", resource);
  const std::string instead = all[real].exists() ? "" : fmt::format(R"(,"{}":"{}")", real, hard.decimal(3));
  const std::string fix = fmt::format(R"({}"{}":null{}{})", patch.opening(), key, instead, patch.closing());
  return {.check = Symbol("quota-key-without-effect"),
          .subject = (patch.is_shared ? "" : common.project.str() + "/") + common.scope.str(),
          .message = fmt::format("the quota sets {}, which limits nothing; only {} does", key, real),
          .fix = shell_word(key) == key ? "to enforce it: " + fix : "rename the key",
          .project = common.project};
}

QuotaObject read_limits(Value spec, Value status, Quota common, const Patch& patch) {
  QuotaObject object{.scopes = scopes_of(spec)};
  common.reach.words = describe_scopes(object.scopes);
  const Demand ordinary{.amounts = {{"requests.cpu", 1}}};
  common.reach.avoidable =
      !std::ranges::all_of(object.scopes, [&](const QuotaScope& s) { return s.takes_in(ordinary); });
  // The status is what admission enforces; a quota that was just made has none yet.
  const Value all = (status["hard"].exists() ? status : spec)["hard"];
  for (const auto& [key, hard] : all.members()) {
    Quota quota = common;
    quota.states_its_use = key.starts_with("requests.");  // A limit on DRA devices also counts claims that wait.
    within(key, [&, &key = key, &hard = hard] {
      quota.limit = parse_quantity(hard.scalar());
      if (status["used"][key].exists()) quota.used = parse_quantity(status["used"][key].scalar());
      if (quota.limit < 0 || quota.used.value_or(0) < 0) fail("a quota cannot be negative");
    });
    if (is_without_effect(key)) {
      object.keys_without_effect.emplace_back(key);
      object.findings.push_back(without_effect(key, quota.limit.value_or(0), common, all, patch));
      continue;
    }
    quota.metric = Symbol(key);
    quota.unit = gpu_limited_by(key);
    quota.reach.avoidable = quota.reach.avoidable || contains(key, ".deviceclass.");
    quota.measure = measure_of(key);
    if (shell_word(key) == key) quota.raise = {fmt::format(R"({}"{}":")", patch.opening(), key), '"' + patch.closing()};
    object.limits.push_back(std::move(quota));
  }
  return object;
}

}  // namespace

Measure measure_of(std::string_view key) {
  if (!strip_prefix(key, "requests.")) strip_prefix(key, "limits.");
  if (key == "cpu") return {Measure::Of::cpus};
  if (key == "memory") return {Measure::Of::memory};
  return {key.ends_with("storage") || contains(key, "hugepages-") ? Measure::Of::storage : Measure::Of::things};
}

QuotaObject read_resource_quota(Value object) {
  const Quota common{.project = Symbol(object["metadata"]["namespace"].scalar()),
                     .scope = Symbol(object["metadata"]["name"].scalar())};
  const std::string target =
      fmt::format("resourcequota {} -n {}", shell_word(common.scope.str()), shell_word(common.project.str()));
  return read_limits(object["spec"], object["status"], common, {.object = target});
}

QuotaObject read_cluster_quota(Value object) {
  Quota common{.scope = Symbol(object["metadata"]["name"].scalar())};
  for (const Value member : object["status"]["namespaces"].items())
    common.members.emplace_back(member["namespace"].scalar());
  if (common.members.size() == 1) common.project = common.members.front();
  return read_limits(object["spec"]["quota"], object["status"]["total"], common,
                     {.object = "clusterresourcequota " + shell_word(common.scope.str()), .is_shared = true});
}

}  // namespace gpuacct::kubernetes
