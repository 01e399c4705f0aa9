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

Symbol node_of(const Server& server) {
  return node_named(server.hypervisor.empty() ? server.host.value_or("") : server.hypervisor);
}

Holding::State state_of(const Server& server) {
  if (server.status == "SOFT_DELETED") return Holding::State::terminating;
  if (server.status == "BUILD") return server.is_unplaced() ? Holding::State::waiting : Holding::State::starting;
  return server.is_stopped() || server.is_paused() || server.status == "ERROR" ? Holding::State::stopped
                                                                               : Holding::State::running;
}

/// True if a copy has another flavor or host than the merged server, and nothing says that it is the older.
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

/// The servers of which the listings leave something open, by what it is.
class Doubts {
 public:
  void weigh(const Server& server, const Timeline& timeline, bool has_events, bool status_in_doubt) {
    const auto add_if = [&](bool applies, std::vector<std::string>& names) {
      if (applies) names.push_back(server.name.empty() ? server.id : server.name);
    };
    add_if(status_in_doubt, status_);
    add_if(server.project.empty(), project_);
    add_if(server.holds() && node_of(server).empty(), host_);
    add_if(!has_events && !timeline.stretches.empty(), events_);
    add_if(timeline.start_unknown, start_);
    add_if(timeline.end_unknown, end_);
    add_if(timeline.return_unknown, return_);
  }

  void add_disputed(const Server& server) { disputed_.push_back(server.name.empty() ? server.id : server.name); }

  void report(Cluster& cluster) const {
    using Level = Notes::Level;
    const auto say = [&](std::vector<std::string> names, std::initializer_list<Topic> topics, Level level,
                         std::string_view code, std::string_view what, std::string_view advice) {
      if (names.empty()) return;
      std::ranges::sort(names, natural_less);
      for (const Topic topic : topics) {
        cluster.topics.notes(topic).add(
            level, {code, cluster.name},
            fmt::format("{}: {} {}; {}", cluster.name.str(), what, abridged(names), advice));
      }
    };
    say(status_, {Topic::holdings, Topic::history}, Level::warning, "inputs-differ",
        "two listings differ on the status of", "give only the newest");
    say(project_, {Topic::holdings}, Level::warning, "server-without-project", "the listing has no project for",
        "add -c 'Project ID' to the columns of 'openstack server list'");
    say(project_, {Topic::history}, Level::incomplete, "server-without-project", "the listing has no project for",
        "add -c 'Project ID' to the columns of 'openstack server list'");
    say(host_, {Topic::nodes}, Level::incomplete, "server-without-host", "the listing has no host for",
        "add -c Host to the columns of 'openstack server list', as an administrator");
    say(events_, {Topic::history}, Level::note, "no-server-events", "there are no events for",
        "the hours count from the creation, as if never shelved");
    say(start_, {Topic::history}, Level::incomplete, "no-start-time",
        "hours are missing, since nothing gives the creation time of",
        "add -c 'Created At' to the columns of 'openstack server list'");
    say(end_, {Topic::history}, Level::incomplete, "no-end-time",
        "hours are missing, since nothing says when the GPUs were freed by",
        "add 'openstack server event list --long ID -f json'");
    say(return_, {Topic::history}, Level::incomplete, "server-events-outdated",
        "hours are missing, since the events end before the unshelve or restore of",
        "save 'openstack server event list --long ID -f json' again");
    say(disputed_, {Topic::history}, Level::incomplete, "outputs-contradict",
        "two listings differ on the flavor or the host of", "give only the newest, or collect each with its --now");
  }

 private:
  std::vector<std::string> status_, project_, host_, events_, start_, end_, return_, disputed_;
};

template <typename Item>
void append_all(std::map<std::string, std::vector<Item>>& to, std::map<std::string, std::vector<Item>>& from) {
  for (auto& [id, items] : from) std::ranges::move(items, std::back_inserter(to[id]));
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
  servers_[server.id].push_back(std::move(server));
}

void Cloud::add_event(Value object) {
  const std::string server = object[object["Server ID"].exists() ? "Server ID" : "instance_uuid"].scalar();
  if (server.empty()) fail("an event does not name its server; use 'openstack server event list --long ID -f json'");
  events_[server].push_back(within("an event", [&] { return Event::read(object); }));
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
  tenant_usage_.merge(more.tenant_usage_);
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

std::vector<Server> Cloud::servers() const {
  std::vector<Server> found;
  bool in_doubt = false;
  found.reserve(servers_.size());
  for (const auto& [id, copies] : servers_) found.push_back(merge(copies, in_doubt));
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
  const std::string& name = server.name.empty() ? server.id : server.name;
  Holding holding{.id = name,
                  .uid = server.id,
                  .project = name_of(server.project),
                  .user = name_of(server.user),
                  .placements = {{node_of(server), claims_of(server)}},
                  .owner = {Symbol("vm"), name, server.stop(), server.keep, server.expires},
                  .state = state_of(server),
                  .since = server.is_unplaced() ? server.created : timeline.held_since()};
  if (server.is_stopped()) holding.stopped_since = timeline.stopped_since();
  if (server.is_paused()) holding.stopped_since = timeline.paused;
  if (holding.state != Holding::State::running) holding.reason = server.status;
  return holding;
}

void Cloud::add_present(Cluster& cluster) const {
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
  const bool lists_living = saw_live_list_ || std::ranges::any_of(servers_, lives);
  for (auto& [name, node] : nodes) {
    node.name = name;
    node.may_have_more = true;
    if (!node.held && lists_living && all_placed) node.held.emplace();
    cluster.snapshot.nodes.push_back(std::move(node));
  }
  if (!nodes.empty() || saw_saved_list_ || saw_live_list_) cluster.topics.mark(Topic::nodes);
}

void Cloud::report_listings(Cluster& cluster, bool has_gpu_time) const {
  Notes& notes = cluster.topics.notes(Topic::history);
  std::vector<std::string> strays;
  for (const auto& [id, events] : events_) {
    if (!servers_.contains(id)) strays.push_back(id);
  }
  if (!strays.empty()) {
    notes.incomplete(
        {"events-without-server", cluster.name},
        "{}: there are events of servers that are in no listing, so their hours are missing: {}; add 'openstack server "
        "list', also with --deleted",
        cluster.name.str(), abridged(strays));
  }
  if (!saw_saved_list_ && !saw_live_list_) return;
  for (const Topic topic : {Topic::holdings, Topic::owners}) cluster.topics.mark(topic);
  if (saw_saved_list_ || !asked_.empty()) cluster.topics.mark(Topic::history);

  if (!saw_saved_list_) return;

  if (events_.empty() && has_gpu_time) {
    notes.incomplete(
        {"no-server-events", cluster.name},
        "{}: there are servers and no events at all; add 'openstack server event list --long ID -f json' for each that "
        "has a GPU",
        cluster.name.str());
  }
  notes.note({"assumed-coverage", cluster.name},
             "{}: the listings do not say when they were made, and are taken to be complete, deleted servers included",
             cluster.name.str());
}

void Cloud::refuse_tenant_usage(Cluster& cluster) const {
  for (const std::string& input : tenant_usage_) {
    const std::string why = fmt::format(
        "{}: a tenant-usage reply cannot be billed: it has no GPUs, counts shelved time, and loses all time before an "
        "unshelve, rebuild or resize",
        input);
    if (servers_.empty()) fail("{}; give the servers, their flavors and their events", why);
    cluster.topics.notes(Topic::history).warn({"tenant-usage-ignored", input}, "{}; it is not used", why);
  }
}

/// It has no `cpus` or `memory`, because a VM is billed by its GPUs alone.
const Request* Cloud::request_of(const Server& server) const {
  const std::string& flavor = server.flavor_id.empty() ? server.flavor_name : server.flavor_id;
  const VmSize listed = sizes_.contains(flavor) ? sizes_.at(flavor) : VmSize{.type = Symbol(flavor)};
  std::vector<Claim> claims = claims_of(server);
  return intern({.claims = std::move(claims), .vm = server.size.cpus.is_zero() ? listed : server.size});
}

/// Also of a server without devices, or nothing could tell after a resize that it had none.
void Cloud::add_records(const Server& server, const Timeline& timeline, Instant now, Records& records) const {
  const Symbol uid(server.id);
  const Symbol name(server.name.empty() ? server.id : server.name);
  const Request* const request = request_of(server);
  records.machines.push_back({uid, name, node_of(server), request, timeline.last_event});
  // An older listing that says when the server last changed tells what it was then.
  for (const Server& copy : servers_.at(server.id)) {
    if (copy.updated && copy.updated < server.updated)
      records.machines.push_back(
          {uid, name, node_of(copy), request_of(copy), {}, {{*copy.updated, *copy.updated + 1}}});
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
                             .nodes = node_of(server),
                             .request = request,
                             .uid = uid,
                             .stopped = stopped},
                            {.ending = lasts ? lasting : Ending::known}});
  }
}

void Cloud::finish(Cluster& cluster, Batch& batch, const ReadOptions& options) {
  refuse_tenant_usage(cluster);
  tell_projects_apart();
  Doubts doubts;
  Records records;
  std::set<std::string> projects;
  bool has_gpu_time = false;
  for (const auto& [id, copies] : servers_) {
    bool in_doubt = false;
    const Server server = merge(copies, in_doubt);
    const bool counts = has_devices(server);
    const bool has_events = events_.contains(id);
    if (!counts && !options.wants_history) continue;
    Timeline timeline = timeline_of(server, has_events ? events_.at(id) : std::vector<Event>());
    // A live source asks for the events after the list, so they know better.
    timeline.return_unknown = timeline.return_unknown && saw_saved_list_;
    if (options.wants_history) add_records(server, timeline, options.now, records);
    if (names_.contains(server.project) && projects.insert(server.project).second)
      records.projects.push_back({Symbol(server.project), name_of(server.project)});
    if ((counts || !timeline.changes.empty()) && is_disputed(server, copies)) doubts.add_disputed(server);
    if (!counts) continue;
    has_gpu_time = has_gpu_time || !timeline.stretches.empty();
    const Holding holding = holding_of(server, timeline);
    doubts.weigh(server, timeline, has_events, in_doubt);
    if (server.holds()) {
      cluster.snapshot.holdings.push_back(holding);
      report_expiry(holding, "gpuacct:expires", server.unreadable_expiry, cluster.snapshot.findings);
    }
    if (holding.state == Holding::State::waiting) cluster.snapshot.waiting.push_back(holding);
  }
  add_present(cluster);
  report_listings(cluster, has_gpu_time);
  Output& output = batch.add(Observation::Kind::machines, options.now, !saw_saved_list_);
  output.observation.covers = asked_;
  if (saw_saved_list_)
    output.observation.covers.add(options.stated_period.value_or(Interval()).clip({.end = options.now}));
  output.records = std::move(records);
  // Of a listing that is about no time, only the names of the projects are of use.
  if (!has_history(cluster) && output.records.projects.empty()) batch.outputs.pop_back();
  doubts.report(cluster);
  tell_namesakes_apart(cluster.snapshot.holdings);
}

}  // namespace gpuacct::openstack
