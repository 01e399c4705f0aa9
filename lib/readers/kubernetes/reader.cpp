#include "reader.h"

#include <algorithm>

#include "gpuacct/base/error.h"
#include "gpuacct/base/parallel.h"
#include "gpuacct/base/text.h"
#include "live.h"
#include "object_set.h"

namespace gpuacct::kubernetes {
namespace {

constexpr std::size_t items_in_a_batch = 2000;

void read_item(Value item, std::string_view list_kind, const ReadOptions& options, ObjectSet& objects) {
  const std::string_view kind = item["kind"].exists() ? item["kind"].text() : list_kind;
  if (kind.empty()) fail("an item of the list has no kind; save the command's output again, unedited");
  objects.add_object(kind, item, options);
}

void read_items(const Document& document, std::string_view list_kind, const ReadOptions& options, ObjectSet& objects) {
  std::vector<ObjectSet> batches(document.size("items") / items_in_a_batch + 1);
  parallel_for(batches.size(), options.threads, [&](std::size_t index) {
    const auto read = [&](Value item) { read_item(item, list_kind, options, batches[index]); };
    document.each("items", read, index * items_in_a_batch, (index + 1) * items_in_a_batch);
  });
  for (ObjectSet& batch : batches) {
    objects.topics.add(batch.topics);
    objects.absorb(batch);
  }
}

bool read_document(const Document& document, Intake& intake) {
  const Value head = document.head();
  std::string_view kind = head["kind"].text();
  if (kind == "Status")
    fail("this is an error from the API server, not data: {}; mend that and ask again", quote(head["message"].text()));
  if (kind == "Config")
    fail("this is a kubeconfig, not cluster output; give the output of 'oc get nodes,pods -A -o json'");
  // kubectl writes a list's kind after its items.
  if (kind.empty() && head["apiVersion"].exists())
    fail("it ends before its 'kind', so it is cut off; save the command's output again, whole");
  bool has_objects = false;  // As after `jq '{items}'`.
  if (kind.empty())
    document.each(
        "items", [&](Value item) { has_objects = item["apiVersion"].exists() && item["metadata"].exists(); }, 0, 1);
  const bool is_list = strip_suffix(kind, "List") || has_objects;
  if (!is_list && document.was_read_in_parts("items")) return false;
  if (contains(kind, "#") || (!is_list && (kind.empty() || !head["metadata"].exists()))) return false;

  auto& objects = intake.draft<ObjectSet>();
  if (!is_list) {
    objects.add_object(kind, head, intake.options());
    return true;
  }
  if (head["items"].exists() && !head["items"].is_array())
    fail("its 'items' is not a list; save the command's output again, unedited");
  objects.saw_kind(group_of(head["apiVersion"]), kind);
  const Value metadata = head["metadata"];
  const std::string token = metadata["continue"].scalar();
  objects.add_page({.kind = std::string(kind),
                    .version = metadata["resourceVersion"].scalar(),
                    .last = token.empty(),
                    .remaining = metadata["remainingItemCount"].integer(),
                    .items = document.size("items"),
                    .token = token},
                   intake.name());
  if (kind.empty() && document.size("items") == 0 && !intake.options().asked) {
    // An empty list does not say what it is a list of, so it does not show that the nodes are idle.
    for (const Topic topic : {Topic::nodes, Topic::holdings, Topic::quotas}) {
      objects.topics.mark(topic);
      objects.topics.notes(topic).note({"empty-input", intake.name()},
                                       "{}: the list is empty; kubectl also prints that when it may not list a kind",
                                       intake.name());
    }
  }
  read_items(document, kind, intake.options(), objects);
  return true;
}

/// The API writes a list's kind before its items. kubectl writes it after them, and gives each item its own.
bool read_part(const Document& part, Intake& intake) {
  std::string_view kind = part.head()["kind"].text();
  if (!part.head()["apiVersion"].exists() || contains(kind, "#") || (!kind.empty() && !strip_suffix(kind, "List")))
    return false;
  auto& objects = intake.draft<ObjectSet>();
  part.each("items", [&](Value item) { read_item(item, kind, intake.options(), objects); });
  return true;
}

/// In the API's own lists the items have no kind.
std::optional<Envelope> envelope_for(Value object) {
  if (!object["metadata"]["name"].exists()) return std::nullopt;
  if (object["status"]["capacity"]["cpu"].exists())
    return Envelope{R"({"apiVersion": "v1", "kind": "NodeList", "items": []})", "items"};
  if (object["spec"]["containers"].exists())
    return Envelope{R"({"apiVersion": "v1", "kind": "PodList", "items": []})", "items"};
  if (object["spec"]["hard"].exists())
    return Envelope{R"({"apiVersion": "v1", "kind": "ResourceQuotaList", "items": []})", "items"};
  return std::nullopt;
}

bool refuse_text(const TextFile&, std::string_view text, Intake&) {
  const std::string_view first = take_line(text);
  const auto headings = words(first);
  const bool is_table = (first.starts_with("NAME ") || first.starts_with("NAMESPACE ")) &&
                        (std::ranges::count(headings, "AGE") > 0 || contains(first, " CPU(cores)") ||
                         contains(first, " GPU") || contains(text, " <none>"));
  if (is_table || first.starts_with("Name:  ") || first.starts_with("No resources found")) {
    fail("kubectl's tables and 'describe' leave out what is needed; use 'oc get nodes,pods -A -o json'");
  }
  return false;
}

}  // namespace

Reader reader() {
  return {
      .long_lists = {"items"},
      .read_document = read_document,
      .read_text = refuse_text,
      .recipes = {{Platform::kubernetes, Topic::nodes, "oc get nodes,pods -A -o json"},
                  {Platform::kubernetes, Topic::holdings, "oc get pods -A -o json"},
                  {Platform::kubernetes, Topic::owners, owners_command},
                  {Platform::kubernetes, Topic::quotas, "oc get resourcequotas -A -o json"}},
      .fetch = fetch_objects,
      .may_be_its_yaml = [](std::string_view text) { return contains(text, "kind:") || contains(text, "apiVersion:"); },
      .shell_preamble = shell_preamble,
      .envelope_for = envelope_for,
      .read_part = read_part};
}

}  // namespace gpuacct::kubernetes
