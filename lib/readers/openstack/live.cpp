#include "live.h"

#include <algorithm>
#include <functional>
#include <span>

#include "cloud.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/parallel.h"
#include "gpuacct/base/text.h"

namespace gpuacct::openstack {
namespace {

using Words = std::vector<std::string>;

/// Nova's usual max_limit, at which older clients stop without saying so.
constexpr std::size_t full_page = 1000;
constexpr unsigned clients_at_once = 8;

/// From 2.21 a deleted server has events, from 2.47 a server keeps its flavor's name, and from 2.58 events are paged.
std::string ask(const Source& source, Words command) {
  Words environment{"OS_COMPUTE_API_VERSION=2.47", "OS_PLACEMENT_API_VERSION=1.14"};
  if (!source.setting("cloud").empty()) environment.push_back("OS_CLOUD=" + source.setting("cloud"));
  command.insert(command.begin(), "openstack");
  const std::string program = join(std::span(command).first(3), " ");
  command.insert(command.end(), {"-f", "json"});
  std::string output = output_of(program, run_on(source, command, environment));
  if (!trim(output).starts_with('[')) fail("{} printed no list", program);
  return output + "\n";
}

void each_row(const std::string& list, const std::function<void(Value)>& visit) {
  const TextFile file = TextFile::from_bytes(list);
  each_document(file, file.text(), {}, [&](const Document& row) { visit(row.head()); });
}

std::string list_servers(const Source& source, const Words& filter, Cloud& cloud) {
  std::string pages;
  for (std::string marker;;) {
    Words command{"server", "list", "--all-projects"};
    command.insert(command.end(), filter.begin(), filter.end());
    if (!marker.empty()) command.insert(command.end(), {"--marker", marker});
    for (const char* column :
         {"ID", "Name", "Status", "Flavor", "Host", "Project ID", "User ID", "Created At", "Properties"}) {
      command.insert(command.end(), {"-c", column});
    }
    const std::string page = ask(source, command);
    Words ids;
    each_row(page, [&](Value row) {
      cloud.add_server(row);
      ids.push_back(row["ID"].scalar());
    });
    pages += page;
    if (ids.size() < full_page) return pages;
    if (ids.back() == marker) fail("openstack server list gives the same page again");
    marker = ids.back();
  }
}

/// Flavors, servers and events come as one piece: without any one of them, the rest would give wrong hours.
/// A run of the client takes seconds, so for the present only stopped servers' events are asked for.
std::string get_servers(const Source& source, std::optional<Instant> history_from, bool wants_times) {
  Cloud cloud;
  std::string all = ask(source, {"flavor", "list", "--all", "--long"});
  each_row(all, [&](Value row) { cloud.add_flavor(row); });
  all += R"({"servers": []})" + list_servers(source, {}, cloud);  // An empty list does not say what it is of.
  if (history_from) all += list_servers(source, {"--deleted", "--changes-since", rfc3339(*history_from)}, cloud);

  std::vector<Server> servers = cloud.servers_with_devices();
  if (!history_from)
    std::erase_if(servers,
                  [&](const Server& server) { return !wants_times || !(server.is_stopped() || server.is_paused()); });
  Words events(servers.size());
  parallel_for(servers.size(), clients_at_once, [&](std::size_t index) {
    events[index] = ask(source, {"server", "event", "list", "--long", servers[index].id});
  });
  return all + join(events, "");
}

/// Only the providers that can be or have cards are asked: PCI devices, and bare metal, which is named by a UUID.
void add_placement(Fetch& fetch) {
  const Source& source = fetch.source;
  std::string providers;
  try {
    providers = ask(source, {"resource", "provider", "list"});
  } catch (const Error& error) {
    fetch.add([why = std::string(error.what()), &source](Notes& notes) -> std::optional<std::string> {
      notes.note("source {}: Placement is not used: {}", source.label(), why);
      return std::nullopt;
    });
    return;
  }
  fetch.add([providers](Notes&) { return providers; });
  each_row(providers, [&](Value row) {
    const std::string uuid = last_uuid_in(row["uuid"].text());
    if (uuid.empty() || (!is_device_provider(row["name"].text()) && last_uuid_in(row["name"].text()).empty())) return;
    fetch.add([&source, uuid](Notes&) { return ask(source, {"resource", "provider", "inventory", "list", uuid}); });
    fetch.inputs.back().name += ", provider " + uuid;
  });
}

}  // namespace

void fetch_cloud(Fetch& fetch) {
  const Source& source = fetch.source;
  if (source.platform != Platform::openstack) return;
  // Readings come piece by piece, and a piece that is covered is not asked for again.
  const auto whole = source.prometheus ? std::nullopt : fetch.question.whole_period;
  const Interval period = whole.value_or(fetch.question.period).clip(source.lifetime);
  const bool wants_history = fetch.wants(Topic::history) && !period.empty();
  if (!wants_history && !fetch.wants(Topic::nodes) && !fetch.wants(Topic::holdings) && !fetch.wants(Topic::quotas))
    return;
  const auto from = wants_history ? std::optional(period.start) : std::nullopt;
  fetch.add([&source, from, times = fetch.wants(Topic::owners)](Notes&) { return get_servers(source, from, times); },
            wants_history ? period : Interval{distant_past, distant_past});
  fetch.add([&source](Notes&) { return ask(source, {"project", "list"}); });
  if (fetch.wants(Topic::nodes)) fetch.add([&source](Notes&) { return ask(source, {"hypervisor", "list"}); });
  // It also tells the exact card behind an alias, and the size of a vGPU.
  if (fetch.wants(Topic::nodes) || wants_history || fetch.wants(Topic::owners)) add_placement(fetch);
}

std::vector<std::string> shell_preamble(const Source& source) {
  if (source.platform != Platform::openstack || source.setting("cloud").empty()) return {};
  return {"export OS_CLOUD=" + shell_word(source.setting("cloud"))};
}

}  // namespace gpuacct::openstack
