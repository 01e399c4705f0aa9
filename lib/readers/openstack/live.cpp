#include "live.h"

#include <algorithm>
#include <functional>
#include <set>
#include <span>

#include "cloud.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/parallel.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/time.h"

namespace gpuacct::openstack {
namespace {

using Words = std::vector<std::string>;

constexpr unsigned clients_at_once = 8;

/// From 2.21 a deleted server has events, and from 2.47 a server keeps its flavor's name. Older clients show only the
/// first page of a list, and Nova pages hypervisors from 2.33, events from 2.58 and migrations from 2.59.
constexpr std::string_view usual_version = "2.47";
constexpr std::string_view hypervisors_version = "2.32";
/// From this API version on, the lists of servers and services show a cell that Nova cannot reach.
constexpr std::string_view cells_version = "2.69";

std::string ask(const Source& source, Words command, std::string_view version = usual_version) {
  Words environment{fmt::format("OS_COMPUTE_API_VERSION={}", version), "OS_PLACEMENT_API_VERSION=1.14"};
  if (!source.setting("cloud").empty()) environment.push_back("OS_CLOUD=" + source.setting("cloud"));
  const bool is_list = std::ranges::count(command, "list") > 0;
  command.insert(command.begin(), "openstack");
  const std::string program = join(std::span(command).first(3), " ");
  command.insert(command.end(), {"-f", "json"});
  std::string output = output_of(program, run_on(source, command, environment));
  if (!trim(output).starts_with(is_list ? '[' : '{')) fail("{} printed no {}", program, is_list ? "list" : "object");
  return output + "\n";
}

/// The result of an optional command: its output, or why it failed.
struct Attempt {
  std::string output;
  std::string failure;

  /// If the command is forbidden or unknown, the site lacks this cross-check, which is only a note. A server error or a
  /// timeout may pass, so it is an Error. `what` is the start of the note: `the cells are`.
  void report(const Source& source, std::string_view what, Notes& notes) const {
    if (failure.empty()) return;
    if (contains(failure, "HTTP 5") || contains(failure, "HttpException: 5") || contains(failure, "timed out"))
      fail("{}", failure);
    notes.note({"witness-not-fetched", source.label()}, "source {}: {} not checked: {}", source.label(), what, failure);
  }
};

Attempt attempt(const std::function<std::string()>& get) {
  try {
    return {.output = get()};
  } catch (const Error& error) {
    return {.failure = error.what()};
  }
}

/// A Nova from before 2019 refuses that version.
std::string ask_with_cells(const Source& source, const Words& command) {
  const Attempt first = attempt([&] { return ask(source, command, cells_version); });
  return first.failure.empty() ? first.output : ask(source, command);
}

void each_row(const std::string& list, const std::function<void(Value)>& visit) {
  const TextFile file = TextFile::from_bytes(list);
  each_document(file, file.text(), {}, [&](const Document& row) { visit(row.head()); });
}

/// The page size is the site's max_limit, which the API does not report, so only an empty page ends the list.
std::string list_servers(const Source& source, const Words& filter, Cloud& cloud) {
  std::string pages;
  for (std::string marker;;) {
    Words command{"server", "list", "--all-projects"};
    command.insert(command.end(), filter.begin(), filter.end());
    if (!marker.empty()) command.insert(command.end(), {"--marker", marker});
    for (const char* column : {"ID", "Name", "Status", "Flavor", "Host", "Project ID", "User ID", "Created At",
                               "Task State", "Properties"}) {
      command.insert(command.end(), {"-c", column});
    }
    // A filter or a marker hides the servers of a cell that is down at any version.
    const std::string page = filter.empty() && marker.empty() ? ask_with_cells(source, command) : ask(source, command);
    Words ids;
    each_row(page, [&](Value row) {
      cloud.add_server(row);
      if (row["Status"].text() != "UNKNOWN") ids.push_back(row["ID"].scalar());
    });
    pages += page;
    if (ids.empty()) return pages;
    if (ids.back() == marker) fail("openstack server list gives the same page again");
    marker = ids.back();
  }
}

/// The ids of the servers that were resized since then, without the deleted ones; nothing if Nova will not say.
std::optional<std::set<std::string>> resized_since(const Source& source, Instant start, Notes& notes) {
  try {
    std::set<std::string> ids;
    each_row(ask(source, {"server", "migration", "list", "--type", "resize"}), [&](Value row) {
      if (row["Server UUID"].scalar().empty()) fail("a migration does not name its server");
      if (parse_instant(row["Created At"].scalar()) >= start) ids.insert(row["Server UUID"].scalar());
    });
    return ids;
  } catch (const Error& error) {
    notes.note({"all-events-fetched", source.label()},
               "source {}: the migrations cannot be listed, so every server's events are fetched to find resizes: {}",
               source.label(), error.what());
    return std::nullopt;
  }
}

/// The ids of the requests that can show how long a shelved server stayed on its host. They are those from each shelve
/// up to the unshelve, if that stay may overlap the period.
Words requests_while_shelved(const std::string& list, Interval period) {
  std::vector<std::pair<Event, std::string>> events;
  each_row(list, [&](Value row) { events.emplace_back(Event::read(row), row["Request ID"].scalar()); });
  std::ranges::sort(events);
  Words wanted;
  Words stay;
  for (const auto& [event, request] : events) {
    if (request.empty() || (stay.empty() && (event.action != "shelve" || event.failed))) continue;
    stay.push_back(request);
    const bool is_told = event.action == "shelveOffload";
    if (event.failed || (!is_told && event.action != "unshelve")) continue;
    if (!is_told && event.at > period.start) wanted.insert(wanted.end(), stay.begin(), stay.end());
    stay.clear();
  }
  wanted.insert(wanted.end(), stay.begin(), stay.end());
  return wanted;
}

/// The events of the servers. For a period it also gets the steps of the events that shelved a server with devices.
std::string get_events(const Source& source, const Cloud& cloud, const std::vector<Server>& servers,
                       std::optional<Interval> period, Notes& notes) {
  Words lists(servers.size());
  parallel_for(servers.size(), clients_at_once, [&](std::size_t index) {
    lists[index] = ask(source, {"server", "event", "list", "--long", servers[index].id});
  });
  std::vector<Words> commands;
  for (std::size_t index = 0; period && index < servers.size(); ++index) {
    if (!cloud.has_devices(servers[index]) && !source.bills_all_machines) continue;
    for (const std::string& request : requests_while_shelved(lists[index], *period))
      commands.push_back({"server", "event", "show", servers[index].id, request});
  }
  std::vector<Attempt> steps(commands.size());
  parallel_for(commands.size(), clients_at_once,
               [&](std::size_t index) { steps[index] = attempt([&] { return ask(source, commands[index]); }); });
  for (const Attempt& each : steps) {
    lists.push_back(each.output);
    each.report(source, "the time of an offload is", notes);
  }
  return join(lists, "");
}

/// Only this report says when a server was last launched, and when a soft-deleted one was destroyed.
Attempt get_usage(const Source& source, std::optional<Interval> period, Cloud& cloud) {
  Words command{"usage", "list"};
  if (period) command.insert(command.end(), {"--start", TimeZone().date(std::max(period->start, Instant()))});
  return attempt([&] {
    const std::string list = ask(source, command);
    each_row(list, [&](Value row) { cloud.add_usage(source.label(), row["Servers"]); });
    return list;
  });
}

/// Flavors, servers and events come as one piece: without any one of them, the rest would give wrong hours.
/// A run of the client takes seconds, so only the events that can matter are asked for: for the present those of
/// servers that are stopped or were launched again, and for a period those of the servers that have devices or may
/// have had some before a resize.
std::string get_servers(const Source& source, std::optional<Interval> period, bool wants_times, Notes& notes) {
  Cloud cloud;
  std::string all = ask(source, {"flavor", "list", "--all", "--long"});
  each_row(all, [&](Value row) { cloud.add_flavor(row); });
  // The usage report is fetched before the lists, so every server in it must be in them.
  const Attempt usage = period || wants_times ? get_usage(source, period, cloud) : Attempt();
  all += usage.output;
  all += R"({"servers": []})" + list_servers(source, {}, cloud);  // An empty list does not say what it is of.
  // Nova lists these only among the deleted, though they keep their devices however long ago they changed.
  all += list_servers(source, {"--deleted", "--status", "SOFT_DELETED"}, cloud);
  if (period) all += list_servers(source, {"--deleted", "--changes-since", rfc3339(period->start)}, cloud);

  const auto resized = period ? resized_since(source, period->start, notes) : std::nullopt;
  const auto needs_events = [&](const Server& server) {
    if (!period)
      return wants_times && cloud.has_devices(server) &&
             (server.is_stopped() || server.is_paused() || server.was_relaunched());
    if (cloud.has_devices(server)) return true;
    if (server.created >= period->end) return false;
    return source.bills_all_machines || !resized || resized->contains(server.id) || server.status == "DELETED";
  };
  std::vector<Server> servers = cloud.servers();
  std::erase_if(servers, std::not_fn(needs_events));
  const auto is_deleted = [&](const Server& server) { return server.status == "DELETED" && cloud.has_devices(server); };
  // The report always fails while a cell is down, and then the result is incomplete anyway.
  if (!cloud.has_partial_servers() && std::ranges::any_of(servers, is_deleted))
    usage.report(source, "the time of a deletion is", notes);
  return all + get_events(source, cloud, servers, period, notes);
}

/// Only this list says that a host is disabled, and it shows a cell that is down however many servers the others have.
void add_services(Fetch& fetch) {
  const bool wants_nodes = fetch.wants(Topic::nodes);
  fetch.add([&source = fetch.source, wants_nodes](Notes& notes) -> std::optional<std::string> {
    const auto get = [&] {
      return ask_with_cells(source, {"compute", "service", "list", "--service", "nova-compute"});
    };
    if (wants_nodes) return get();
    const Attempt services = attempt(get);
    services.report(source, "the cells are", notes);
    return contains(services.output, R"("UNKNOWN")") ? std::optional(services.output) : std::nullopt;
  });
}

/// Only the providers that can be or have cards are asked: PCI devices, and bare metal, which is named by a UUID.
void add_placement(Fetch& fetch) {
  const Source& source = fetch.source;
  std::string providers;
  try {
    providers = ask(source, {"resource", "provider", "list"});
  } catch (const Error& error) {
    fetch.add([why = std::string(error.what()), &source](Notes& notes) -> std::optional<std::string> {
      notes.note({"placement-not-used", source.label()}, "source {}: Placement is not used: {}", source.label(), why);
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
  const auto past = wants_history ? std::optional(period) : std::nullopt;
  const bool wants_times = fetch.wants(Topic::owners);
  fetch.add([&source, past, wants_times](Notes& notes) { return get_servers(source, past, wants_times, notes); },
            wants_history ? period : Interval{distant_past, distant_past});
  fetch.add([&source](Notes&) { return ask(source, {"project", "list"}); });
  if (fetch.wants(Topic::nodes))
    fetch.add([&source](Notes&) { return ask(source, {"hypervisor", "list"}, hypervisors_version); });
  add_services(fetch);
  // It also tells the exact card behind an alias, and the size of a vGPU.
  if (fetch.wants(Topic::nodes) || wants_history || fetch.wants(Topic::owners)) add_placement(fetch);
}

std::vector<std::string> shell_preamble(const Source& source) {
  if (source.platform != Platform::openstack || source.setting("cloud").empty()) return {};
  return {"export OS_CLOUD=" + shell_word(source.setting("cloud"))};
}

}  // namespace gpuacct::openstack
