#include "cloud.h"

#include <algorithm>
#include <iterator>

#include "devices.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/readers/marks.h"
#include "gpuacct/readers/namesakes.h"

namespace gpuacct::openstack {
namespace {

Symbol node_of_server(const Server& server) {
  return node_named(server.hypervisor.empty() ? server.host.value_or("") : server.hypervisor);
}

Holding::State state_of(const Server& server) {
  if (server.status == "SOFT_DELETED") return Holding::State::terminating;
  if (server.status == "BUILD") return server.is_unplaced() ? Holding::State::waiting : Holding::State::starting;
  return server.is_stopped() || server.is_paused() || server.status == "ERROR" ? Holding::State::stopped
                                                                               : Holding::State::running;
}

/// True if some copy has another flavor or host than the merged server, and nothing shows that copy to be older.
bool is_disputed(const Server& server, const std::vector<Server>& copies) {
  const auto differ = [](const std::string& one, const std::string& other) {
    return one != other && !one.empty() && !other.empty();
  };
  return std::ranges::any_of(copies, [&](const Server& copy) {
    const bool is_older =
        copy.updated ? copy.updated < server.updated : server.status == "DELETED" && copy.status != "DELETED";
    return !is_older && (differ(copy.flavor_name, server.flavor_name) || differ(copy.flavor_id, server.flavor_id) ||
                         differ(copy.host.value_or(""), server.host.value_or("")));
  });
}

/// True if some copy shows the server on its host, waiting for one of Nova's timers, and nothing says when that wait
/// ended.
bool waited_unseen(const Server& server, const Timeline& timeline, const std::vector<Server>& copies) {
  const auto waits = [](const Server& copy) { return copy.status == "SHELVED" || copy.status == "SOFT_DELETED"; };
  return !server.holds() && std::ranges::any_of(copies, waits) &&
         (timeline.stretches.empty() || !timeline.stretches.back().stopped);
}

template <typename Item>
void append_all(std::map<std::string, std::vector<Item>>& to, std::map<std::string, std::vector<Item>>& from) {
  for (auto& [id, items] : from) std::ranges::move(items, std::back_inserter(to[id]));
}

void keep_later(std::map<std::string, Launch>& all, const Launch& launch) {
  const auto rank = [](const Launch& each) { return std::tie(each.is_gone, each.when, each); };
  Launch& kept = all.try_emplace(launch.id, launch).first->second;
  if (rank(kept) < rank(launch)) kept = launch;
}

}  // namespace

void Cloud::add_flavor(Value object) {
  const bool is_row = object["Name"].exists();
  const std::string name = object[is_row ? "Name" : "name"].scalar();
  const Value specs = object[is_row ? "Properties" : object["properties"].exists() ? "properties" : "extra_specs"];
  if (!specs.exists()) fail("the flavors have no extra specs, where the GPUs are; use 'flavor list --all --long'");
  const auto claims = within("flavor " + quote(name), [&] { return claims_in(specs); });
  flavors_by_id_[object[is_row ? "ID" : "id"].scalar()].insert(claims);
  flavors_by_name_[name].insert(claims);
  sizes_[name] = sizes_[object[is_row ? "ID" : "id"].scalar()] = size_in(object, name);
}

void Cloud::add_server(Value object) {
  Server server = Server::read(object);
  for (const auto at : {server.created, server.updated, server.terminated}) dating_.add_change(at);
  if (server.is_partial()) {
    partial_.insert(server.id);
  } else {
    servers_[server.id].push_back(std::move(server));
  }
}

void Cloud::add_usage(const std::string& input, Value servers) {
  usage_inputs_.insert(input);
  for (const Value item : servers.is_array() ? servers.items() : std::vector<Value>()) {
    const Launch launch = Launch::read(item);
    if (launch.reported) dating_.add_clock(*launch.reported);
    keep_later(launches_, launch);
  }
}

void Cloud::add_service(Value row) {
  hosts_.add_state(row["Host"].scalar(), row);
  // A service that is up reports every few seconds.
  if (row["State"].text() == "up" && !row["Updated At"].scalar().empty())
    dating_.add_clock(within("Updated At", [&] { return parse_instant(row["Updated At"].scalar()); }));
}

void Cloud::add_event(Value object) {
  const std::string server = object[object["Server ID"].exists() ? "Server ID" : "instance_uuid"].scalar();
  if (server.empty()) fail("an event does not name its server; use 'openstack server event list --long ID -f json'");
  events_[server].push_back(within("an event", [&] { return Event::read(object); }));
  dating_.add_change(events_[server].back().at);
}

void Cloud::add_name(Value row) {
  std::string& name = names_[row["ID"].scalar()];
  name = std::max(name, row["Name"].scalar());
  ids_by_name_[row["Name"].scalar()].insert(row["ID"].scalar());
}

void Cloud::saw_servers(const std::optional<Interval>& asked) {
  (asked ? saw_live_list_ : saw_saved_list_) = true;
  if (asked) asked_.add(*asked);
}

void Cloud::absorb(Draft& other) {
  auto& more = dynamic_cast<Cloud&>(other);
  for (auto& [id, claims] : more.flavors_by_id_) flavors_by_id_[id].merge(claims);
  for (auto& [name, claims] : more.flavors_by_name_) flavors_by_name_[name].merge(claims);
  for (const auto& [key, size] : more.sizes_) sizes_[key] = std::max(sizes_[key], size);
  append_all(servers_, more.servers_);
  append_all(events_, more.events_);
  for (const auto& [id, name] : more.names_) names_[id] = std::max(names_[id], name);
  for (auto& [name, ids] : more.ids_by_name_) {
    if (ids.size() > 1) namesakes_.push_back(std::move(ids));
  }
  std::ranges::move(more.namesakes_, std::back_inserter(namesakes_));
  partial_.merge(more.partial_);
  for (const auto& [id, launch] : more.launches_) keep_later(launches_, launch);
  usage_inputs_.merge(more.usage_inputs_);
  dating_.absorb(more.dating_);
  asked_.add(more.asked_);
  saw_saved_list_ = saw_saved_list_ || more.saw_saved_list_;
  saw_live_list_ = saw_live_list_ || more.saw_live_list_;
  hosts_.absorb(more.hosts_);
}

std::vector<Claim> Cloud::claims_of(const Server& server) const {
  if (server.claims) return *server.claims;
  const auto only = [](const auto& flavors, const std::string& key) {
    const auto found = flavors.find(key);
    return found != flavors.end() && found->second.size() == 1 ? &*found->second.begin() : nullptr;
  };
  // With --no-name-lookup the Flavor column has the id. A flavor of the same name and another id is another flavor.
  const auto* claims = only(flavors_by_id_, server.flavor_id);
  if (server.flavor_id.empty()) claims = only(flavors_by_name_, server.flavor_name);
  if (server.flavor_id.empty() && claims == nullptr) claims = only(flavors_by_id_, server.flavor_name);
  if (claims != nullptr) return *claims;
  const std::string& name = server.flavor_name.empty() ? server.flavor_id : server.flavor_name;
  return {unknown_flavor(name.empty() ? "(not listed)" : name)};
}

Server Cloud::server_of(const std::string& id, bool& in_doubt) const {
  Server server = merge(servers_.at(id), in_doubt);
  if (const auto found = launches_.find(id); found != launches_.end()) {
    const Interval when = found->second.when;
    server.launched = std::max(server.launched.value_or(distant_past), when.start);
    if (server.status == "DELETED" && !server.terminated && when.end != distant_future) server.terminated = when.end;
  }
  return server;
}

std::vector<Server> Cloud::servers() const {
  std::vector<Server> found;
  bool in_doubt = false;
  found.reserve(servers_.size());
  for (const auto& [id, copies] : servers_) found.push_back(server_of(id, in_doubt));
  return found;
}

Symbol Cloud::name_of(const std::string& id) const { return Symbol(names_.contains(id) ? names_.at(id) : id); }

/// A project's name is unique only within its domain, so those that share one get their ids added. A list of users
/// looks like one of projects, and a user often has the name of a project.
void Cloud::tell_projects_apart() {
  std::set<std::string> users;
  std::map<std::string, std::set<std::string>> projects_by_name;
  for (const auto& [id, copies] : servers_) {
    for (const Server& copy : copies) {
      users.insert(copy.user);
      if (names_.contains(copy.project)) projects_by_name[names_.at(copy.project)].insert(copy.project);
    }
  }
  for (auto* const groups : {&projects_by_name, &ids_by_name_}) {
    for (auto& [name, ids] : *groups) namesakes_.push_back(std::move(ids));
  }
  std::set<std::string> ambiguous;
  for (std::set<std::string>& ids : namesakes_) {
    std::erase_if(ids, [&](const std::string& id) { return users.contains(id); });
    if (ids.size() > 1) ambiguous.merge(ids);
  }
  for (const std::string& id : ambiguous) names_.at(id) += " (" + id + ")";
}

Holding Cloud::holding_of(const Server& server, const Timeline& timeline) const {
  const std::string& name = server.label();
  Holding holding{.id = name,
                  .uid = server.id,
                  .project = name_of(server.project),
                  .user = name_of(server.user),
                  .placements = {{node_of_server(server), claims_of(server)}},
                  .owner = {Symbol("vm"), name, server.stop(), server.keep, server.expires},
                  .state = state_of(server),
                  .since = server.is_unplaced() ? server.created : timeline.held_since()};
  if (server.is_stopped()) holding.stopped_since = timeline.stopped_since();
  if (server.is_paused()) holding.stopped_since = timeline.paused;
  if (holding.state != Holding::State::running) holding.reason = server.status;
  return holding;
}

void Cloud::add_present(Cluster& cluster, const Doubts& doubts) const {
  std::map<Symbol, Node> nodes = hosts_.nodes(cluster.name, cluster.topics.notes(Topic::nodes));
  for (const Holding& holding : cluster.snapshot.holdings) {
    const auto& [name, claims] = holding.placements.front();
    if (name.empty()) continue;
    std::optional<std::vector<Claim>>& held = nodes[name].held;
    std::ranges::copy(claims, std::back_inserter(held ? *held : held.emplace()));
  }
  const bool all_placed = std::ranges::none_of(
      cluster.snapshot.holdings, [](const Holding& holding) { return holding.placements.front().nodes.empty(); });
  const auto lives = [](const auto& entry) {
    return std::ranges::count(entry.second, "DELETED", &Server::status) == 0;
  };
  const bool lists_living =
      (saw_live_list_ || std::ranges::any_of(servers_, lives)) && !doubts.has(Doubts::Kind::down_cell);
  for (auto& [name, node] : nodes) {
    node.name = name;
    node.may_have_more = true;
    if (!node.held && lists_living && all_placed) node.held.emplace();
    cluster.snapshot.nodes.push_back(std::move(node));
  }
  if (!nodes.empty() || saw_saved_list_ || saw_live_list_) cluster.topics.mark(Topic::nodes);
}

/// Marks the nodes on which a server is changing, since Placement and the servers are not listed at the same instant.
void Cloud::mark_flux(Instant now, std::vector<Node>& nodes) const {
  constexpr Seconds a_while = 15 * minute;
  const Instant since = dating_.made(now) - a_while;
  std::set<Symbol> hosts;
  bool anywhere = false;
  for (const Server& server : servers()) {
    // A resize may be from a flavor with devices.
    if (!has_devices(server) && !contains(server.status, "RESIZE")) continue;
    const auto events = events_.find(server.id);
    const bool has_changed =
        std::max({server.created, server.updated, server.terminated}) >= since ||
        (events != events_.end() && std::ranges::any_of(events->second, [&](const Event& e) { return e.at >= since; }));
    if (has_changed || server.has_task || server.status == "BUILD") hosts.insert(node_of_server(server));
    anywhere = anywhere || server.is_between_hosts() || (has_changed && server.status == "SHELVED_OFFLOADED");
  }
  for (Node& node : nodes) node.in_flux = anywhere || hosts.contains(node.name);
}

Interval Cloud::period(const ReadOptions& options) const {
  if (!saw_saved_list_) return asked_.extent();
  return options.stated_period.value_or(options.assumed_period.value_or(Interval()));
}

void Cloud::weigh(const Server& server, const Timeline& timeline, Interval period, Doubts& doubts) const {
  using Kind = Doubts::Kind;
  const std::string& name = server.label();
  doubts.add_if(server.project.empty(), Kind::project, name);
  doubts.add_if(server.holds() && node_of_server(server).empty(), Kind::host, name);
  if (!events_.contains(server.id) && !timeline.stretches.empty()) {
    doubts.add(server.was_relaunched() && server.launched > period.start ? Kind::relaunch : Kind::events, name);
  }
  doubts.add_if(timeline.start_unknown, Kind::start, name);
  doubts.add_if(timeline.end_unknown, Kind::end, name);
  // A live source asks for the events after the list, so the events are newer and need not agree with it.
  if (!saw_saved_list_) return;
  doubts.add_if(timeline.return_unknown, Kind::comeback, name);
  doubts.add_if(waited_unseen(server, timeline, servers_.at(server.id)), Kind::status, name);
}

void Cloud::find_unlisted(Interval period, Doubts& doubts) const {
  using Kind = Doubts::Kind;
  for (const std::string& id : partial_) doubts.add(Kind::down_cell, id);
  for (const Symbol host : hosts_.unreachable()) doubts.add(Kind::down_cell, host.str());
  const auto is_unlisted = [&](const std::string& id) { return !servers_.contains(id) && !partial_.contains(id); };
  for (const auto& [id, events] : events_) doubts.add_if(is_unlisted(id), Kind::only_events, id);
  for (const auto& [id, launch] : launches_) {
    const bool is_dated = !launch.is_gone || launch.when.end != distant_future;
    if (is_unlisted(id) && is_dated && launch.when.overlaps(period) && has_devices({.flavor_name = launch.flavor}))
      doubts.add(Kind::only_usage, launch.name.empty() ? id : launch.name);
  }
}

/// Before API 2.69, Nova silently leaves out a cell that it cannot reach, and that cell's hosts. Placement has no
/// cells, so it still shows them.
void Cloud::find_unlisted_hosts(const std::vector<Node>& nodes, Doubts& doubts) const {
  if (!saw_saved_list_ || doubts.has(Doubts::Kind::host)) return;
  std::set<Symbol> known;
  for (const Server& server : servers()) known.insert(node_of_server(server));
  const auto is_used = [](const Pool& pool) { return pool.used > 0 && pool.unit.resource.str() != "accelerator"; };
  for (const Node& node : nodes) {
    // The servers on a bare-metal machine, which is named by a UUID, are listed under the host of its service.
    if (known.contains(node.name) || hosts_.is_listed(node.name) || !last_uuid_in(node.name.str()).empty()) continue;
    doubts.add_if(!node.in_flux && std::ranges::any_of(node.pools, is_used), Doubts::Kind::only_placement,
                  node.name.str());
  }
}

void Cloud::report_listings(Cluster& cluster, bool has_gpu_time) const {
  if (!saw_saved_list_ && !saw_live_list_) return;
  for (const Topic topic : {Topic::holdings, Topic::owners}) cluster.topics.mark(topic);
  if (saw_saved_list_ || !asked_.empty()) cluster.topics.mark(Topic::history);
  if (saw_saved_list_ && events_.empty() && has_gpu_time) {
    cluster.topics.notes(Topic::history)
        .incomplete({"no-server-events", cluster.name},
                    "{}: there are servers and no events at all; add 'openstack server event list --long ID -f json' "
                    "for each that "
                    "has a GPU",
                    cluster.name.str());
  }
}

/// The request has no `cpus` or `memory`, since those do not affect the service units of a VM's GPUs.
const Request* Cloud::request_of(const Server& server) const {
  const std::string& flavor = server.flavor_id.empty() ? server.flavor_name : server.flavor_id;
  const VmSize listed = sizes_.contains(flavor) ? sizes_.at(flavor) : VmSize{.type = Symbol(flavor)};
  std::vector<Claim> claims = claims_of(server);
  return intern({.claims = std::move(claims), .vm = server.size.cpus.is_zero() ? listed : server.size});
}

/// Doubts about a server without devices matter only if a rate prices it, so they are stored in its runs and reported
/// later.
void Cloud::add_records(const Server& server, const Timeline& timeline, Instant now, Records& records) const {
  const bool is_unsure =
      (server.was_relaunched() && !events_.contains(server.id)) || (saw_saved_list_ && timeline.return_unknown);
  const Symbol state(is_unsure && !has_devices(server) ? RunFacts::needs_events : "");
  const Symbol uid(server.id);
  const Symbol name(server.label());
  const Request* const request = request_of(server);
  records.machines.push_back({uid, name, node_of_server(server), request, timeline.last_event});
  // An older listing that says when the server last changed gives its size and host for that time.
  for (const Server& copy : servers_.at(server.id)) {
    if (copy.updated && copy.updated < server.updated)
      records.machines.push_back(
          {uid, name, node_of_server(copy), request_of(copy), {}, {{*copy.updated, *copy.updated + 1}}});
  }
  std::ranges::copy(timeline.changes, std::back_inserter(records.changes));
  // A saved listing may be older than it is taken to be.
  const Ending lasting = saw_saved_list_ ? Ending::open : Ending::clipped;
  for (const auto& [when, stopped] : timeline.stretches) {
    if (when.start > now || when.empty()) continue;
    const bool lasts = when.end > now;
    records.runs.push_back({{.when = {when.start, lasts ? distant_future : when.end},
                             .workload = name.str(),
                             .project = Symbol(server.project),
                             .user = name_of(server.user),
                             .nodes = node_of_server(server),
                             .request = request,
                             .uid = uid,
                             .stopped = stopped},
                            {.state = state, .ending = lasts ? lasting : Ending::known}});
  }
  if (timeline.end_unknown && !has_devices(server)) {
    const Interval rest{.start = timeline.last_event.value_or(server.created.value_or(distant_past))};
    records.runs.push_back(
        {{.when = rest, .workload = name.str(), .project = Symbol(server.project), .request = request, .uid = uid},
         {.state = Symbol(RunFacts::needs_end), .ending = Ending::clipped}});
  }
}

void Cloud::finish(Cluster& cluster, Batch& batch, const ReadOptions& options) {
  if (!usage_inputs_.empty() && !saw_saved_list_ && !saw_live_list_) {
    fail(
        "{}: a tenant-usage reply cannot be billed: it has no GPUs, counts shelved time, and loses all time before an "
        "unshelve, rebuild or resize; give the servers, their flavors and their events",
        *usage_inputs_.begin());
  }
  tell_projects_apart();
  Doubts doubts;
  Records records;
  std::set<std::string> projects;
  bool has_gpu_time = false;
  for (const auto& [id, copies] : servers_) {
    bool in_doubt = false;
    const Server server = server_of(id, in_doubt);
    const bool counts = has_devices(server);
    if (!counts && !options.wants_history) continue;
    const Timeline timeline = timeline_of(server, events_.contains(id) ? events_.at(id) : std::vector<Event>());
    if (options.wants_history) add_records(server, timeline, options.now, records);
    if (names_.contains(server.project) && projects.insert(server.project).second)
      records.projects.push_back({Symbol(server.project), name_of(server.project)});
    doubts.add_if((counts || !timeline.changes.empty()) && is_disputed(server, copies), Doubts::Kind::disputed,
                  server.label());
    if (!counts) continue;
    has_gpu_time = has_gpu_time || !timeline.stretches.empty();
    const Holding holding = holding_of(server, timeline);
    doubts.add_if(in_doubt && saw_saved_list_, Doubts::Kind::status, server.label());
    weigh(server, timeline, period(options), doubts);
    if (server.holds()) {
      cluster.snapshot.holdings.push_back(holding);
      report_expiry(holding, "gpuacct:expires", server.unreadable_expiry, cluster.snapshot.findings);
    }
    if (holding.state == Holding::State::waiting) cluster.snapshot.waiting.push_back(holding);
  }
  find_unlisted(period(options), doubts);
  add_present(cluster, doubts);
  mark_flux(options.now, cluster.snapshot.nodes);
  find_unlisted_hosts(cluster.snapshot.nodes, doubts);
  report_listings(cluster, has_gpu_time);
  Output& output = batch.add(Observation::Kind::machines, options.now, !saw_saved_list_);
  output.observation.covers = asked_;
  if (saw_saved_list_)
    output.observation.covers.add(dating_.covered(cluster.name, options, cluster.topics.notes(Topic::history)));
  output.records = std::move(records);
  // If the listings give no history, only the names of the projects are worth storing.
  if (!has_history(cluster) && output.records.projects.empty()) batch.outputs.pop_back();
  doubts.report(cluster);
  tell_namesakes_apart(cluster.snapshot.holdings);
}

}  // namespace gpuacct::openstack
