#include "reader.h"

#include <algorithm>
#include <array>

#include "cloud.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "live.h"

namespace gpuacct::openstack {
namespace {

bool has_any(Value object, std::initializer_list<std::string_view> keys) {
  return std::ranges::any_of(keys, [&](std::string_view key) { return object[key].exists(); });
}

/// The client's lists have no `kind`, so a row is known by its columns.
bool read_row(Value row, Intake& intake) {
  const auto cloud = [&]() -> Cloud& { return intake.draft<Cloud>(); };
  const auto cloud_for = [&](Topic topic) -> Cloud& {
    intake.supports.insert(topic);
    return cloud();
  };
  if (has_any(row, {"Flavor", "Flavor Name", "Flavor ID", "OS-EXT-STS:vm_state"}) ||
      (row["flavor"].exists() && row["id"].exists()) ||
      (row["ID"].exists() && has_any(row, {"Networks", "Project ID", "Host"}) && row["Name"].exists() &&
       row["Status"].exists())) {
    cloud_for(Topic::holdings).add_server(row);
    cloud().saw_servers(intake.options().asked);
  } else if (has_any(row, {"VCPUs", "OS-FLV-EXT-DATA:ephemeral"}) ||
             (row["Name"].exists() && row["Properties"].exists() && !row["Status"].exists())) {
    cloud_for(Topic::owners).add_flavor(row);
  } else if ((row["Action"].exists() && has_any(row, {"Start Time", "Request ID"})) ||
             (row["action"].exists() && row["instance_uuid"].exists() && row["start_time"].exists())) {
    cloud().add_event(row);
  } else if (row["Project"].exists() && row["Servers"].exists() && row["CPU Hours"].exists()) {
    cloud().add_usage(intake.name(), row["Servers"]);
  } else if (row["Hypervisor Hostname"].exists()) {
    cloud_for(Topic::nodes).hosts().add_state(row["Hypervisor Hostname"].scalar(), row);
  } else if (row["Binary"].exists() && row["Host"].exists()) {
    if (row["Binary"].text() == "nova-compute") cloud_for(Topic::nodes).add_service(row);
  } else if (row["uuid"].exists() && row["name"].exists() && row["generation"].exists()) {
    cloud_for(Topic::owners).hosts().add_provider(row);
  } else if (row["resource_class"].exists() && row["total"].exists()) {
    cloud_for(Topic::nodes).hosts().add_inventory(intake.name(), row);
  } else if (row["ID"].exists() && row["Name"].exists() && (row.members().size() == 2 || row["Enabled"].exists())) {
    cloud_for(Topic::owners).add_name(row);
  } else {
    return false;
  }
  return true;
}

/// A reply of Nova's that is a list under `key`.
bool read_reply(const Document& document, const std::string& key, void (Cloud::*add)(Value), Intake& intake) {
  if (!document.head()[key].is_array()) return false;
  auto& cloud = intake.draft<Cloud>();
  if (key == "servers") cloud.saw_servers(intake.options().asked);
  if (key != "instanceActions") intake.supports.insert(key == "servers" ? Topic::holdings : Topic::owners);
  document.each(key, [&](Value item) { (cloud.*add)(item); });
  const auto links = document.head()[key == "instanceActions" ? "links" : key + "_links"].items();
  if (std::ranges::any_of(links, [](Value link) { return link["rel"].text() == "next"; })) {
    for (const Topic topic : {Topic::holdings, Topic::history}) {
      cloud.topics.notes(topic).incomplete({"missing-pages", intake.name()},
                                           "{}: it is one page of a longer list; ask for the rest with its marker",
                                           intake.name());
    }
  }
  return true;
}

bool read_document(const Document& document, Intake& intake) {
  const Value head = document.head();
  if (!head.is_object()) return false;
  if (has_any(head, {"tenant_usages", "tenant_usage"})) {
    auto& cloud = intake.draft<Cloud>();
    cloud.add_usage(intake.name(), head["tenant_usage"]["server_usages"]);
    for (const Value tenant : head["tenant_usages"].items()) cloud.add_usage(intake.name(), tenant["server_usages"]);
    return true;
  }
  if (head["server"].is_object()) return read_row(head["server"], intake);
  if (head["instanceAction"].is_object()) return read_row(head["instanceAction"], intake);
  return read_reply(document, "servers", &Cloud::add_server, intake) ||
         read_reply(document, "flavors", &Cloud::add_flavor, intake) ||
         read_reply(document, "instanceActions", &Cloud::add_event, intake) || read_row(head, intake);
}

bool refuse_table(const TextFile&, std::string_view text, Intake&) {
  std::string_view rest = text;
  const std::string_view first = take_line(rest);
  const std::string_view second = take_line(rest);
  if ((first.starts_with("+--") && (second.starts_with("| ID ") || second.starts_with("| Request ID "))) ||
      first.starts_with(R"("ID","Name")")) {
    fail("the openstack client's tables cannot be read reliably; add -f json");
  }
  return false;
}

/// Its YAML is a list whose first key is the first column, or the first in the alphabet.
bool may_be_its_yaml(std::string_view text) {
  return std::ranges::any_of(
      std::array{"- ID:", "- Action:", "- Availability Zone:", "- Created At:", "- Disk:", "- Flavor:", "- Host IP:",
                 "- Request ID:", "- Project:", "- CPU Hours:", "- Binary:", "- allocation_ratio:", "- generation:",
                 "- resource_class:", "- uuid:"},
      [&](const char* start) { return text.starts_with(start); });
}

}  // namespace

Reader reader() {
  return {.long_lists = {"servers", "flavors", "instanceActions"},
          .read_document = read_document,
          .read_text = refuse_table,
          .recipes = {{Platform::openstack, Topic::holdings, "openstack server list --all-projects --long -f json"}},
          .fetch = fetch_cloud,
          .may_be_its_yaml = may_be_its_yaml,
          .shell_preamble = shell_preamble};
}

}  // namespace gpuacct::openstack
