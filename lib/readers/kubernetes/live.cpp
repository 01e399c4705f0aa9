#include "live.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "client.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/system/terminal.h"
#include "layers.h"

namespace gpuacct::kubernetes {
namespace {

const std::vector<ObjectKind>& kinds() {
  static const std::vector<std::string> dra{"v1", "v1beta2", "v1beta1"};
  static const std::vector<ObjectKind> all{
      {.topics = {Topic::nodes}, .name = "Node", .plural = "nodes", .namespaced = false, .optional = false},
      {.topics = {Topic::holdings}, .name = "Pod", .plural = "pods", .optional = false},
      {.topics = {Topic::quotas}, .name = "ResourceQuota", .plural = "resourcequotas", .optional = false},
      {{Topic::nodes}, "ResourceSlice", "resourceslices", "resource.k8s.io", dra, false},
      {{Topic::holdings}, "ResourceClaim", "resourceclaims", "resource.k8s.io", dra},
      {.topics = {Topic::nodes},
       .name = "DeviceTaintRule",
       .plural = "devicetaintrules",
       .group = "resource.k8s.io",
       .versions = {"v1", "v1beta2", "v1alpha3"},
       .namespaced = false,
       .if_forbidden = IfForbidden::say_nothing},
      {{Topic::quotas}, "ClusterResourceQuota", "clusterresourcequotas", "quota.openshift.io", {"v1"}, false},
      // The nodes name the holders' products. A user with rights to only some namespaces may list neither nodes nor
      // namespaces.
      {{Topic::owners}, "Node", "nodes", "", {"v1"}, false},
      {{Topic::owners}, "ResourceSlice", "resourceslices", "resource.k8s.io", dra, false},
      {{Topic::owners}, "Namespace", "namespaces", "", {"v1"}, false},
      {{Topic::owners}, "Notebook", "notebooks", "kubeflow.org"},
      {{Topic::owners}, "InferenceService", "inferenceservices", "serving.kserve.io", {"v1beta1"}},
      {{Topic::owners}, "ServingRuntime", "servingruntimes", "serving.kserve.io", {"v1alpha1"}},
      {{Topic::owners}, "StatefulSet", "statefulsets", "apps"},
      {{Topic::owners}, "Deployment", "deployments", "apps"},
      {{Topic::owners}, "ReplicaSet", "replicasets", "apps"},
      {{Topic::owners}, "Job", "jobs", "batch"},
      {{Topic::owners}, "CronJob", "cronjobs", "batch"},
      {{Topic::owners}, "ResourceClaimTemplate", "resourceclaimtemplates", "resource.k8s.io", dra},
      {{Topic::owners}, "JobSet", "jobsets", "jobset.x-k8s.io", {"v1alpha2"}},
      {{Topic::owners}, "LeaderWorkerSet", "leaderworkersets", "leaderworkerset.x-k8s.io"},
      {{Topic::owners}, "TrainJob", "trainjobs", "trainer.kubeflow.org", {"v1alpha1"}},
      {{Topic::owners}, "RayCluster", "rayclusters", "ray.io"},
      {{Topic::owners}, "RayJob", "rayjobs", "ray.io"},
      {.topics = {Topic::owners}, .name = "Event", .plural = "events", .selector = "reason=FailedCreate"},
  };
  return all;
}

void report_forbidden(const Source& source, const ObjectKind& kind, const std::string& message, Notes& notes) {
  if (!kind.optional) fail("{}", message);
  if (kind.if_forbidden == IfForbidden::say_nothing) return;
  const bool is_queue =
      kind.if_forbidden == IfForbidden::warn_of_queues && std::ranges::count(kind.topics, Topic::quotas) > 0;
  notes.add(is_queue ? Notes::Level::warning : Notes::Level::note,
            {is_queue ? "no-queues" : "listing-forbidden", source.label()},
            fmt::format("source {}: this account may not list {}, so they are left out", source.label(), kind.plural));
}

/// The namespaces that a question is about. A user who may not list all namespaces may still list these.
struct Tenancy {
  std::vector<std::string> namespaces;
  bool is_enough = false;  ///< The question needs nothing from the others.
};

/// If the client fails, everything written to `lists` so far is dropped.
Outcome run_get(const Source& source, const ObjectKind& kind, const std::string& scope, Inflow& lists) {
  std::vector<std::string> command{client_of(source)};
  for (const std::string key : {"kubeconfig", "context"}) {
    if (!source.setting(key).empty()) command.insert(command.end(), {"--" + key, source.setting(key)});
  }
  command.insert(command.end(), {"get", kind.in_full()});
  if (!scope.empty()) command.push_back(scope);
  if (!kind.selector.empty()) command.push_back("--field-selector=" + kind.selector);
  command.insert(command.end(), {"-o", "json"});
  Process process = process_on(source, command);
  bool has_printed = false;
  process.take_output = [&](std::string_view output) {
    has_printed = has_printed || !trim(output).empty();
    lists.write(output);
  };
  Outcome outcome = run_process(process);
  if (outcome.status != 0) lists.restart();
  if (outcome.status == 0 && !has_printed) fail("{} printed nothing for {}", client_of(source), kind.plural);
  return outcome;
}

/// The lists of the named namespaces, or else that of the context's own; or the first failure.
Outcome get_as_tenant(const Source& source, const ObjectKind& kind, const Tenancy& tenancy, Inflow& lists) {
  if (tenancy.namespaces.empty()) return run_get(source, kind, "", lists);
  for (const std::string& name : tenancy.namespaces) {
    if (Outcome outcome = run_get(source, kind, "--namespace=" + name, lists); outcome.status != 0) return outcome;
  }
  return {};
}

/// Returns false if the kind is optional and cannot be listed.
bool get_with_client(const Source& source, const ObjectKind& kind, const Tenancy& tenancy, Inflow& lists,
                     Notes& notes) {
  Outcome outcome = run_get(source, kind, kind.namespaced ? "-A" : "", lists);
  if (outcome.status != 0 && kind.optional && contains(outcome.errors, "have a resource type")) return false;
  if (outcome.status != 0 && contains(outcome.errors, "Forbidden")) {
    const std::string refusal = outcome.complaint();
    if (kind.namespaced) outcome = get_as_tenant(source, kind, tenancy, lists);
    if (outcome.status != 0) {
      report_forbidden(source, kind, refusal, notes);
      return false;
    }
    if (!tenancy.is_enough) {
      notes.add(kind.optional ? Notes::Level::note : Notes::Level::incomplete, {"one-namespace-only", source.label()},
                fmt::format("source {}: this account may not list the {} of all namespaces, so only {} are read",
                            source.label(), kind.plural,
                            tenancy.namespaces.empty() ? "its own" : "those of " + abridged(tenancy.namespaces)));
    }
  }
  output_of(client_of(source), std::move(outcome));
  // kubectl's empty list does not say what it is a list of.
  lists.write(fmt::format(R"({{"apiVersion": "{}/v1", "kind": "{}List", "items": []}})", kind.group, kind.name));
  return true;
}

/// A string of a reply's head, by its path; empty if the reply is not JSON.
std::string field_of(const std::string& body, std::string_view section, std::string_view key) {
  const TextFile file = TextFile::from_bytes(body);
  std::string text;
  if (!looks_like_json(file.text())) return text;
  each_document(file, file.text(), std::array<std::string_view, 1>{"items"}, [&](const Document& document) {
    text = (section.empty() ? document.head() : document.head()[section])[key].text();
  });
  return text;
}

/// Writes all pages of a list, or none, and returns the last reply. If the list expires on the way, it starts again:
/// continuing with the token that the server offers would mix two states of the cluster.
HttpResponse get_pages(const Source& source, const Endpoint& api, const std::string& path, const std::string& selector,
                       Inflow& pages) {
  const std::string selection = selector.empty() ? "" : "&" + form_encode({{"fieldSelector", selector}});
  constexpr int most_restarts = 3;
  std::string token;
  for (int restarts = 0;;) {
    const std::string query = token.empty() ? "?limit=500" : "?limit=500&" + form_encode({{"continue", token}});
    HttpResponse page = send(api, {.path = path + query + selection, .timeout = source.timeout});
    if (page.status != 200) pages.restart();
    if (page.status == 410 && restarts++ < most_restarts) {
      token.clear();
      continue;
    }
    if (page.status != 200) return page;
    pages.write(page.body);
    const std::string next = field_of(page.body, "metadata", "continue");
    if (next.empty()) return page;
    if (next == std::exchange(token, next)) fail("{} gives the same page again and again", origin_of(api.url));
  }
}

/// Returns false if the kind is optional and cannot be listed.
bool get_from_api(const Source& source, const Endpoint& api, const ObjectKind& kind, Inflow& lists, Notes& notes) {
  for (const std::string& version : kind.versions) {
    const std::string base = kind.group.empty() ? "/api" : "/apis/" + kind.group;
    const HttpResponse reply =
        get_pages(source, api, fmt::format("{}/{}/{}", base, version, kind.plural), kind.selector, lists);
    if (reply.status == 200) return true;
    if (reply.status == 404 && kind.optional) continue;
    const std::string said = field_of(reply.body, "", "message");
    const std::string message = fmt::format("{} answered {}: {}", origin_of(api.url), reply.status,
                                            said.empty() ? quote(trim(reply.body)) : said);
    if (reply.status != 403) fail("{}", message);
    report_forbidden(source, kind, message, notes);
    break;
  }
  return false;
}

std::optional<Endpoint> api_of(const Source& source) {
  const auto host = environment("KUBERNETES_SERVICE_HOST");
  const bool has_client =
      !source.prefix.empty() || !source.settings.empty() || is_on_path("oc") || is_on_path("kubectl");
  if (source.api || !host || has_client) return source.api;
  const std::string account = "/var/run/secrets/kubernetes.io/serviceaccount/";
  return Endpoint{.url = fmt::format("https://{}:{}", contains(*host, ":") ? "[" + *host + "]" : *host,
                                     environment("KUBERNETES_SERVICE_PORT").value_or("443")),
                  .token_file = account + "token",
                  .ca_file = account + "ca.crt"};
}

/// The version of an API group that the server prefers; nothing if the server lacks the group. Anyone may ask this,
/// whereas a listing can be forbidden even for a kind that does not exist.
std::optional<std::string> version_of(const Source& source, const Endpoint& api, const std::string& group) {
  const HttpResponse reply = send(api, {.path = "/apis/" + group, .timeout = source.timeout});
  if (reply.status == 404) return std::nullopt;
  if (reply.status != 200) fail("{} answered {} for the API group {}", origin_of(api.url), reply.status, group);
  return field_of(reply.body, "preferredVersion", "version");
}

/// Fetches the kinds of one layer. The first kind must be one that every release of the layer has.
std::optional<std::string> get_layer(const Source& source, std::vector<ObjectKind> wanted, const Tenancy& tenancy,
                                     Notes& notes) {
  const auto api = api_of(source);
  std::string lists;
  for (ObjectKind& kind : wanted) {
    const std::size_t said = notes.entries().size();
    const auto version = api ? version_of(source, *api, kind.group) : std::nullopt;
    if (version) kind.versions.insert(kind.versions.begin(), *version);
    Inflow list;
    const bool has_list = api ? version && get_from_api(source, *api, kind, list, notes)
                              : get_with_client(source, kind, tenancy, list, notes);
    if (has_list) lists += list.finish().value().text();
    if (!has_list && &kind == &wanted.front() && notes.entries().size() == said) break;
  }
  return lists.empty() ? std::nullopt : std::optional(lists);
}

}  // namespace

void fetch_objects(Fetch& fetch) {
  const Source& source = fetch.source;
  if (source.platform != Platform::kubernetes || source.only_metrics) return;
  // What is free on a node depends on the pods of every namespace.
  const Tenancy tenancy{fetch.question.projects, !fetch.question.projects.empty() && !fetch.wants(Topic::nodes)};
  std::set<std::string> added;
  for (const ObjectKind& kind : kinds()) {
    if (std::ranges::none_of(kind.topics, [&](Topic topic) { return fetch.wants(topic); })) continue;
    if (!added.insert(kind.name).second) continue;
    fetch.add_opener([&source, &kind, tenancy](Inflow& lists, Notes& notes) {
      const auto api = api_of(source);
      const bool has_list =
          api ? get_from_api(source, *api, kind, lists, notes) : get_with_client(source, kind, tenancy, lists, notes);
      return has_list ? lists.finish() : std::nullopt;
    });
  }
  for (const Layer& layer : layers()) {
    std::vector<ObjectKind> wanted = layer.kinds;
    for (ObjectKind& kind : wanted) std::erase_if(kind.topics, [&](Topic topic) { return !fetch.wants(topic); });
    std::erase_if(wanted, [](const ObjectKind& kind) { return kind.topics.empty(); });
    if (!wanted.empty())
      fetch.add([&source, wanted, tenancy](Notes& notes) { return get_layer(source, wanted, tenancy, notes); });
  }
}

/// Defines a shell function with the client's name, which runs whichever of oc and kubectl is installed. The commands
/// name the context themselves.
std::vector<std::string> shell_preamble(const Source& source) {
  if (source.platform != Platform::kubernetes) return {};
  const std::string options = source.api ? " " + shell_word("--server=" + source.api->url) : "";
  const std::string find_client =
      "client=$(command -v oc || command -v kubectl) || { echo 'neither oc nor kubectl is on the PATH' >&2; exit 1; }";
  return {source.setting("client").empty() ? find_client : "client=" + shell_word(source.setting("client")),
          fmt::format(R"({}() {{ command "$client"{} "$@"; }})", client_name(), options)};
}

}  // namespace gpuacct::kubernetes
