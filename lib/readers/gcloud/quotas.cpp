#include "quotas.h"

#include <algorithm>
#include <utility>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/catalogue/catalogue.h"
#include "links.h"

namespace gpuacct::gcloud {
namespace {

constexpr std::string_view family_metric = "GPUS_PER_GPU_FAMILY";

/// The accelerator type that a metric's model stands for.
std::string accelerator_of(std::string_view model) {
  static const std::map<std::string_view, std::string> types{{"V100", "nvidia-tesla-v100"},
                                                             {"A100", "nvidia-tesla-a100"},
                                                             {"A100_80GB", "nvidia-a100-80gb"},
                                                             {"H100", "nvidia-h100-80gb"},
                                                             {"H100_MEGA", "nvidia-h100-mega-80gb"}};
  return types.contains(model) ? types.at(model) : std::string(model);
}

/// `[PREEMPTIBLE_|COMMITTED_]NVIDIA_<model>[_VWS]_GPUS`, or a family's limit, or the cap on all regions.
Quota limit_named(std::string_view metric) {
  Quota quota{.metric = Symbol(metric)};
  const bool preemptible = strip_prefix(metric, "PREEMPTIBLE_");
  if (preemptible) quota.reach.quota_class = QuotaClass::preemptible;
  if (strip_prefix(metric, "COMMITTED_")) quota.reach.quota_class = QuotaClass::committed;
  const auto parts = split(before(metric, ":"), '_');
  if (std::ranges::count(parts, "GPUS") == 0) return quota;
  quota.unit = Unit{.resource = quota.metric, .cut = Cut::whole()};
  if (metric == "GPUS_ALL_REGIONS") quota.reach.quota_class = QuotaClass::all;
  if (contains(metric, ":")) {
    metric = after(metric, ":");
  } else if (!strip_suffix(metric, "_GPUS")) {
    return quota;
  }
  if (strip_suffix(metric, "_VWS"))
    quota.reach.quota_class = preemptible ? QuotaClass::preemptible_workstation : QuotaClass::workstation;
  strip_prefix(metric, "NVIDIA_");
  quota.unit->product = Symbol(accelerator_of(metric));
  return quota;
}

Fraction read_number(Value value) {
  const auto number = Fraction::parse(value.scalar());
  if (!number) fail("{} is not a number; save the command's output again, whole", quote(value.scalar()));
  return *number;
}

/// Unlimited is 2^63, which YAML prints to six digits, or -1.
std::optional<Fraction> read_limit(Value value) {
  const Fraction limit = read_number(value);
  if (limit < 0 && limit != -1) fail("the limit {} is negative", value.scalar());
  return limit == -1 || limit >= 9'000'000'000'000'000'000 ? std::nullopt : std::optional(limit);
}

/// The first entry that applies to the location and the family. Entries are sorted from the most specific to the least.
Value entry_for(const std::vector<Value>& entries, std::string_view location, std::string_view family) {
  for (const Value entry : entries) {
    const auto locations = entry["applicableLocations"].items();
    const auto matches = [&](const auto& dimension) {
      return dimension.second.text() == (dimension.first == "gpu_family" ? family : location);
    };
    if (std::ranges::count(locations, location, &Value::text) > 0 &&
        std::ranges::all_of(entry["dimensions"].members(), matches))
      return entry;
  }
  return {};
}

/// Cloud Quotas names a limit by its metric, with hyphens, followed by its scope, such as `per-project-region`.
Raise raise_for(const Quota& quota) {
  const std::string_view family = after(quota.metric.str(), ":");
  const bool is_global = quota.scope.str() == "global";
  const std::string id =
      replace_all(before(quota.metric.str(), ":"), "_", "-") + (is_global ? "-per-project" : "-per-project-region");
  const std::string dimensions =
      fmt::format("region={}{}{}", quota.scope.str(), family.empty() ? "" : ",gpu_family=", family);
  return {
      fmt::format("gcloud beta quotas preferences create --project={} --service=compute.googleapis.com --quota-id={} "
                  "--preferred-value=",
                  shell_word(quota.project.str()), shell_word(id)),
      (is_global ? "" : " --dimensions=" + shell_word(dimensions)) +
          R"x( --email="$(gcloud config get-value account)")x"};
}

/// The GPU model as a quota metric spells it, from the accelerator type or else from the machine type.
std::string model_of(const Unit& unit) {
  std::string name = unit.product.str();
  if (const auto implied = catalogue::implied_by(unit.hint.str()); name.empty() && implied) {
    const bool is_large_a100 = implied->product.model.str() == "A100" && implied->product.memory_gb == 80;
    name = implied->product.model.str() + (is_large_a100                          ? "-80gb"
                                           : contains(unit.hint.str(), "a3-mega") ? "-mega"
                                                                                  : "");
  }
  name = upper(replace_all(replace_all(name, " ", "_"), "-", "_"));
  std::string_view model = name;
  strip_prefix(model, "NVIDIA_");
  strip_prefix(model, "TESLA_");
  if (model.ends_with("GB") && !model.starts_with("A100")) model = model.substr(0, model.rfind('_'));
  return std::string(model);
}

}  // namespace

std::vector<Draw> draws_of(const std::vector<Claim>& claims, Symbol zone, bool preemptible) {
  const Symbol region(zone.str().substr(0, zone.str().rfind('-')));
  std::vector<Draw> draws;
  for (const Claim& claim : claims) {
    const std::string model = "NVIDIA_" + model_of(claim.unit);
    draws.push_back({Symbol("global"), Symbol("GPUS_ALL_REGIONS"), claim.units});
    draws.push_back({region, Symbol((preemptible ? "PREEMPTIBLE_" : "") + model + "_GPUS"), claim.units});
    if (!preemptible) draws.push_back({region, Symbol(fmt::format("{}:{}", family_metric, model)), claim.units});
  }
  return draws;
}

void Quotas::put(Quota quota) {
  quota.reach.region = quota.scope;
  if (quota.unit) quota.raise = raise_for(quota);
  const auto [entry, is_new] = limits_.try_emplace({quota.project, quota.scope, quota.metric}, quota);
  Quota& kept = entry->second;
  if (is_new) return;
  if (quota.limit != kept.limit || (quota.used && kept.used && quota.used != kept.used))
    conflicting_.emplace(quota.project, quota.scope);
  // Neither copy says when it was made. Prefer the one that gives the usage, and then the one with less free.
  const auto rank = [](const Quota& q) { return std::tuple(!q.used, !q.limit, q.free(), q.limit, q.used); };
  if (rank(quota) < rank(kept)) kept = std::move(quota);
}

void Quotas::add_compute(Value object) {
  const bool is_region = object["kind"].text() == "compute#region";
  const Symbol project = is_region ? project_in(object["selfLink"].text()) : Symbol(object["name"].scalar());
  const Symbol scope(is_region ? object["name"].scalar() : "global");
  // Keys are sorted, so selfLink comes after the quotas.
  if (project.empty() || scope.empty() || !object["selfLink"].exists()) {
    fail("it ends before its 'selfLink', so it is cut off or filtered; save the command's output again, whole");
  }
  if (object["quotaStatusWarning"].exists()) {
    unknown_.emplace(project, scope);
    return;
  }
  read_.emplace(project, scope);
  if (std::string_view account = object["defaultServiceAccount"].text();
      strip_suffix(account, "-compute@developer.gserviceaccount.com"))
    names_[Symbol(account)] = project;
  for (const Value entry : object["quotas"].items()) {
    const std::string metric = entry["metric"].scalar();
    within(fmt::format("{} quota {}", scope.str(), quote(metric)), [&] {
      Quota quota = limit_named(metric);
      quota.project = project;
      quota.scope = scope;
      quota.limit = read_limit(entry["limit"]);
      if (entry["usage"].exists()) quota.used = read_number(entry["usage"]);
      put(std::move(quota));
    });
  }
}

void Quotas::add_info(Value object) {
  const std::string_view id = object["quotaId"].text();
  const std::string metric = upper(replace_all(before(id, "-per-"), "-", "_"));
  const std::vector<Value> entries = object["dimensionsInfos"].items();
  std::set<std::string_view> locations;
  std::set<std::string_view> families;
  for (const Value entry : entries) {
    for (const Value location : entry["applicableLocations"].items()) locations.insert(location.text());
    if (entry["dimensions"]["gpu_family"].exists()) families.insert(entry["dimensions"]["gpu_family"].text());
  }
  if (!metric.ends_with(family_metric) || families.empty()) families = {""};
  for (const std::string_view family : families) {
    for (const std::string_view location : locations) {
      const Value entry = entry_for(entries, location, family);
      if (!entry.exists()) continue;
      Quota quota = limit_named(family.empty() ? metric : fmt::format("{}:{}", metric, family));
      quota.project = project_in(object["name"].text());
      quota.scope = Symbol(location);
      const Value value = entry["details"]["value"];  // The API leaves out a 0.
      quota.limit = value.exists() ? within(id, [&] { return read_limit(value); }) : Fraction(0);
      if (quota.limit || !id.ends_with("-zone")) put(std::move(quota));
    }
  }
}

void Quotas::absorb(Draft& other) {
  auto& more = dynamic_cast<Quotas&>(other);
  for (auto& [key, quota] : more.limits_) put(std::move(quota));
  read_.merge(more.read_);
  names_.merge(more.names_);
  unknown_.merge(more.unknown_);
  conflicting_.merge(more.conflicting_);
}

void Quotas::finish(Cluster& cluster, Batch&, const ReadOptions& options) {
  for (auto& [key, quota] : std::exchange(limits_, {})) {
    if (names_.contains(quota.project)) quota.project = names_.at(quota.project);
    put(std::move(quota));
  }
  for (auto& [key, quota] : limits_) cluster.snapshot.quotas.push_back(std::move(quota));
  Notes& notes = cluster.topics.notes(Topic::quotas);
  for (const auto& [project, scope] : unknown_) {
    const bool matters = options.regions.empty() || std::ranges::count(options.regions, scope.str()) > 0;
    if (read_.contains({project, scope}) || !matters) continue;
    notes.incomplete(
        {"quotas-not-fetched", project},
        "{}: Google could not fetch the quotas of {}, so they are unknown; run 'gcloud compute regions describe {}' "
        "again",
        project.str(), scope.str(), scope.str());
  }
  for (const auto& [project, scope] : conflicting_) {
    if (!options.regions.empty() && contains(scope.str(), "-") && std::ranges::count(options.regions, scope.str()) == 0)
      continue;
    notes.incomplete({"inputs-differ", project},
                     "{}: two inputs differ on the quotas of {}, and neither says when it was made, so the tighter "
                     "figures are shown; give only the newer",
                     project.str(), scope.str());
  }
}

}  // namespace gpuacct::gcloud
