#include "reader.h"

#include <algorithm>
#include <iterator>
#include <map>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"

namespace gpuacct::coldfront {
namespace {

class Export final : public Draft {
 public:
  static constexpr Platform platform = Platform::openstack;

  void absorb(Draft& other) override {
    std::ranges::move(dynamic_cast<Export&>(other).allocations, std::back_inserter(allocations));
  }
  void finish(Cluster& cluster, Batch&, const ReadOptions&) override {
    cluster.snapshot.allocations = std::move(allocations);
  }

  std::vector<Allocation> allocations;
};

bool is_allocation(Value object) {
  return object["id"].exists() && object["project"].exists() && object["resource"].exists() &&
         object["status"].exists();
}

std::map<std::string, Value, std::less<>> attributes_of(Value object) {
  std::map<std::string, Value, std::less<>> attributes;
  for (const auto& [name, value] : object["attributes"].members()) attributes.emplace(name, value);
  for (const Value item : object["allocation_attributes"].items()) {
    attributes.emplace(item["allocation_attribute_type"].scalar(), item["value"]);
  }
  return attributes;
}

/// ColdFront's own API writes the names of the resources with commas, the main one first. Its pages write one as
/// `NERC (OpenStack)`.
void read_resource(Value resource, Allocation& allocation) {
  const std::string_view text = resource.text();
  allocation.resource = Symbol(resource.is_object() ? resource["name"].text() : before(before(text, ", "), " ("));
  const std::string type = lower(resource.is_object() ? resource["resource_type"].text() : after(text, " ("));
  if (type.starts_with("openstack")) allocation.platform = Platform::openstack;
  if (type.starts_with("openshift")) allocation.platform = Platform::kubernetes;
}

Allocation read_allocation(Value object) {
  auto attributes = attributes_of(object);
  const auto attribute = [&](const char* name) { return Symbol(trim(attributes[name].scalar())); };
  Allocation allocation{.id = Symbol(object["id"].scalar()),
                        .project_id = attribute("Allocated Project ID"),
                        .project = attribute("Allocated Project Name"),
                        .pi = Symbol(object["project"]["pi"].scalar()),
                        .cost_code = attribute("Institution-Specific Code"),
                        .status = Symbol(object["status"].scalar())};
  if (allocation.project.empty()) allocation.project = allocation.project_id;
  if (allocation.project_id.empty()) allocation.project_id = allocation.project;
  const std::string status = lower(allocation.status.str());
  allocation.ended = status == "expired" || status == "revoked" || status == "denied" || status.starts_with("inactive");
  read_resource(object["resource"], allocation);
  for (const auto& [metric, platform] : {std::pair{"OpenStack GPU Quota", Platform::openstack},
                                         {"OpenShift Request on GPU Quota", Platform::kubernetes}}) {
    const Symbol limit = attribute(metric);
    if (limit.empty() || allocation.platform.value_or(platform) != platform) continue;
    const auto number = Fraction::parse(limit.str());
    if (!number || !number->is_whole()) fail("{}: {} is not a whole number", metric, quote(limit.str()));
    allocation.gpus = number->to_integer();
    allocation.metric = Symbol(metric);
    allocation.platform = platform;
  }
  // A namespace has only one name, which is what the cluster reports.
  if (allocation.platform == Platform::kubernetes) allocation.project = allocation.project_id;
  return allocation;
}

/// One allocation, or a page of them. One that has no project yet is passed over.
bool add(Value head, const std::string& input, std::vector<Allocation>& allocations, Notes& notes) {
  const auto page = head["results"].is_array() ? head["results"].items() : std::vector{head};
  if (page.empty() || !std::ranges::all_of(page, is_allocation)) return false;
  if (!head["next"].text().empty())
    notes.incomplete({"missing-pages", input}, "{}: it is one page of a longer list of allocations", input);
  for (const Value object : page) {
    if (!object["attributes"].exists() && !object["allocation_attributes"].exists())
      fail("the allocations have no attributes, which name their projects; add ?allocation_attributes=true to the URL");
    const auto allocation =
        within("allocation " + quote(object["id"].scalar()), [&] { return read_allocation(object); });
    if (!allocation.project.empty()) allocations.push_back(allocation);
  }
  return true;
}

bool read_document(const Document& document, Intake& intake) {
  std::vector<Allocation> allocations;
  Notes notes;
  if (!add(document.head(), intake.name(), allocations, notes)) return false;
  auto& draft = intake.draft<Export>();
  std::ranges::move(allocations, std::back_inserter(draft.allocations));
  for (const Topic topic : {Topic::quotas, Topic::history}) draft.topics.notes(topic).add(notes);
  return true;
}

/// ColdFront's own API has a slash at the end of its path, and gives attributes only when asked. NERC's plugin has no
/// slash and gives expired allocations only when asked. It treats any other parameter as a filter that matches nothing.
HttpResponse ask_as(Endpoint server, bool is_own_api) {
  std::string query(after(server.url, "?"));
  if (query.empty()) query = is_own_api ? "allocation_attributes=true" : "all=true";
  std::string_view path = before(server.url, "?");
  strip_suffix(path, "/");
  server.url = fmt::format("{}{}?{}", path, is_own_api ? "/" : "", query);
  return send(server, {.token_scheme = is_own_api ? "Token" : "Bearer"});
}

std::string ask(const Endpoint& server) {
  const bool has_slash = before(server.url, "?").ends_with('/');
  HttpResponse reply = ask_as(server, has_slash);
  // The redirect is not followed: we ask the same server for the other spelling.
  if (reply.status == (has_slash ? 404 : 301)) reply = ask_as(server, !has_slash);
  if (reply.status == 401 || reply.status == 403) fail("it answered {}; {}", reply.status, advice_on_access(server));
  if (reply.status != 200) fail("it answered {}; the URL should end in /api/allocations", reply.status);
  return std::move(reply.body);
}

}  // namespace

Reader reader() { return {.read_document = read_document}; }

std::optional<std::vector<Allocation>> read_export(const TextFile& file, const std::string& name, Notes& notes) {
  if (trim(file.text()).empty() || !looks_like_json(file.text())) return std::nullopt;
  std::vector<Allocation> allocations;
  bool known = true;
  each_document(file, file.text(), {},
                [&](const Document& document) { known = known && add(document.head(), name, allocations, notes); });
  return known ? std::optional(allocations) : std::nullopt;
}

std::vector<Allocation> on_clusters(const std::vector<Allocation>& allocations, const ResourceClusters& resources) {
  std::vector<Allocation> placed;
  for (const Allocation& allocation : allocations) {
    const auto found = resources.find(lower(allocation.resource.str()));
    for (const Symbol name : found != resources.end() ? found->second : std::vector{allocation.resource})
      placed.emplace_back(allocation).resource = name;
  }
  return placed;
}

std::vector<Allocation> fetch_allocations(const ColdFrontServer& server, std::string& answer, Notes& notes) {
  const std::string name = "ColdFront at " + origin_of(server.url);
  try {
    const std::string text = answer.empty() ? ask(server) : answer;
    const auto all = read_export(TextFile::from_bytes(text), name, notes);
    if (!all) fail("its answer is not a list of allocations; the URL should end in /api/allocations");
    // An empty list is refused only when it is fetched, since a month that was closed with one has to stay readable.
    if (all->empty() && answer.empty()) {
      fail("it lists no allocation that names a project, so no payer is known; {}",
           contains(server.url, "?") ? "remove the query from the URL" : "use an account that may see all allocations");
    }
    answer = text;
    return on_clusters(*all, server.resources);
  } catch (const Error& error) {
    notes.incomplete({"source-failed", name}, "{}: {}", name, error.what());
    return {};
  }
}

}  // namespace gpuacct::coldfront
