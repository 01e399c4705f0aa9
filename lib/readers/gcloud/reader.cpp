#include "reader.h"

#include <algorithm>
#include <set>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "links.h"
#include "live.h"
#include "machines.h"
#include "quotas.h"

namespace gpuacct::gcloud {
namespace {

void note_page(Value head, const Intake& intake, Notes& notes) {
  if (head["nextPageToken"].text().empty()) return;
  notes.incomplete({"missing-pages", intake.name()}, "{}: it is one page of a longer list; gcloud gives the whole list",
                   intake.name());
}

/// The API answers for the zones that it can reach, and names the others.
void note_unreachable(Value head, const Intake& intake, Notes& notes) {
  std::set<std::string> zones;
  for (const Value zone : head["unreachables"].items()) zones.insert(last_segment(zone.text()).str());
  for (const auto& [zone, group] : (head["items"].is_object() ? head["items"] : Value()).members()) {
    if (group["warning"]["code"].text() == "UNREACHABLE") zones.insert(last_segment(zone).str());
  }
  if (zones.empty()) return;
  notes.incomplete({"zones-unreachable", intake.name()}, "{}: it lacks {}, which Google could not reach; ask again",
                   intake.name(), abridged({zones.begin(), zones.end()}));
}

/// One instance or reservation, or the API's list of them, which may be grouped by zone.
bool read_machines(const Document& document, std::string_view kind, Intake& intake) {
  const bool is_grouped = strip_suffix(kind, "AggregatedList");
  const bool is_list = is_grouped || strip_suffix(kind, "List");
  const bool of_instances = kind == "compute#instance";
  if (!of_instances && kind != "compute#reservation") return false;
  auto& machines = intake.draft<Machines>();
  const auto add = [&](Value item) { of_instances ? machines.add_instance(item) : machines.add_reservation(item); };
  const Value head = document.head();
  if (!is_list) add(head);
  if (is_list && of_instances) machines.saw_list();
  document.each("items", add);
  for (const auto& [zone, group] : (is_grouped ? head["items"] : Value()).members()) {
    for (const Value item : group[of_instances ? "instances" : "reservations"].items()) add(item);
  }
  for (const Topic topic : {Topic::nodes, Topic::holdings, Topic::history}) {
    note_page(head, intake, machines.topics.notes(topic));
    note_unreachable(head, intake, machines.topics.notes(topic));
  }
  return true;
}

/// `--format='json(quotas)'` and the like keep only the fields that they name.
void refuse_projection(Value head) {
  const auto is_quota = [](Value item) { return item["metric"].exists() && item["limit"].exists(); };
  if (is_quota(head) || (head["quotas"].is_array() && std::ranges::any_of(head["quotas"].items(), is_quota)))
    fail(
        "these quotas lack 'kind' and 'selfLink', which name their project and region; use --format=json, with no list "
        "of fields");
  if (head["machineType"].exists() || head["guestAccelerators"].exists())
    fail("this instance has only some of its fields; use --format=json, with no list of fields");
}

bool read_document(const Document& document, Intake& intake) {
  const Value head = document.head();
  const std::string_view kind = head["kind"].text();
  if (read_machines(document, kind, intake)) return true;
  if (kind.empty()) refuse_projection(head);
  const bool is_page = kind == "compute#regionList" || head["quotaInfos"].exists();
  if (!is_page && kind != "compute#region" && kind != "compute#project" && !head["quotaId"].exists()) return false;

  auto& quotas = intake.draft<Quotas>();
  quotas.topics.mark(Topic::quotas);
  if (!is_page) {
    kind.empty() ? quotas.add_info(head) : quotas.add_compute(head);
    return true;
  }
  document.each("items", [&](Value region) { quotas.add_compute(region); });
  document.each("quotaInfos", [&](Value info) { quotas.add_info(info); });
  note_page(head, intake, quotas.topics.notes(Topic::quotas));
  return true;
}

void read_empty_list(Intake& intake) {
  auto& machines = intake.draft<Machines>();
  machines.saw_list();
  machines.topics.mark(Topic::quotas);
  for (const Topic topic : {Topic::holdings, Topic::quotas})
    machines.topics.notes(topic).note({"empty-input", intake.name()}, "{}: the list is empty", intake.name());
}

bool refuse_table(const TextFile&, std::string_view text, Intake&) {
  const std::string_view first = take_line(text);
  if (first.starts_with("NAME ") &&
      (contains(first, " DISKS_GB ") || contains(first, " MACHINE_TYPE ") || contains(first, " IN_USE_COUNT ")))
    fail("gcloud's table has no GPU column; add --format=json");
  return false;
}

}  // namespace

Reader reader() {
  return {.long_lists = {"items", "quotaInfos"},
          .read_document = read_document,
          .read_text = refuse_table,
          .recipes = {{Platform::gcloud, Topic::quotas, "gcloud compute regions list --format=json"},
                      {Platform::gcloud, Topic::holdings, "gcloud compute instances list --format=json"}},
          .fetch = fetch_projects,
          .read_empty_list = read_empty_list,
          .may_be_its_yaml = [](std::string_view text) { return contains(text, "kind:") || contains(text, "quota"); }};
}

}  // namespace gpuacct::gcloud
