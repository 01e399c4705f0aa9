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

/// The listing shows the host that the last move led to, even if that came after the period.
Whereabouts whereabouts_of(const Server& server, const Timeline& timeline, Interval period) {
  const Instant start = timeline.moves.empty() ? period.start : std::max(period.start, timeline.moves.back());
  return {Symbol(server.id), node_of(server), {start, std::max(period.end, start + 1)}, timeline.moves};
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

  void add_resized(const std::string& name) { resized_.push_back(name); }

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
    say(resized_, {Topic::history}, Level::note, "unknown-size-before-resize",
        "events do not name the flavor before the resize of",
        "the earlier hours count with the present one, and as a gap in the data");
  }

 private:
  std::vector<std::string> status_, project_, host_, events_, start_, end_, return_, resized_;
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

void Cloud::add_coverage(Cluster& cluster, Interval period) const {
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
  cluster.history.coverage.add(asked_);
  if (!saw_saved_list_) return;
  cluster.history.coverage.add(period);
  if (events_.empty() && !cluster.history.usage.empty()) {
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

/// A ledger is also told of the servers without devices, or it could not tell after a resize that they had none.
/// Only a live source has made sure that one without events was not resized in the period.
bool Cloud::keeps_sizes(const ReadOptions& options) const { return options.for_ledger && !saw_saved_list_; }

/// A stretch that has ended is kept whole past the period: what a ledger has as running may have to make room for it.
void Cloud::add_usage(const Holding& holding, const Timeline& timeline, Interval period, const ReadOptions& options,
                      Cluster& cluster) {
  // It has no CPUs or memory here, because a VM is billed by its GPUs alone.
  const auto& [node, claims] = holding.placements.front();
  const Request* const request = intern({.claims = claims});
  // A saved listing may be older than it is taken to be.
  const Ending lasting = saw_saved_list_ ? Ending::open : Ending::clipped;
  const auto precedes_resize = [&](Interval when) {
    return !timeline.resizes.empty() && when.start < timeline.resizes.back();
  };
  for (const auto& [when, stopped] : timeline.stretches) {
    const bool lasts = when.end > options.now;
    const Interval past{std::max(when.start, period.start), lasts ? std::max(when.start, period.end) : when.end};
    if (past.start > options.now || past.end < past.start) continue;
    Usage usage{.when = past,
                .workload = holding.id,
                .project = holding.project,
                .user = holding.user,
                .nodes = node,
                .request = request,
                .uid = Symbol(holding.uid),
                .stopped = stopped,
                .ending = Ending::clipped,
                .size_assumed = precedes_resize(past)};
    if (past.empty() && lasts && options.for_ledger && !claims.empty()) cluster.moments.push_back(usage);
    for (const Interval part : past.empty() ? std::vector<Interval>() : cut_at(past, timeline.resizes)) {
      usage.when = part;
      usage.size_assumed = precedes_resize(part);
      if (!usage.size_assumed) usage.ending = lasts ? lasting : Ending::known;
      // A ledger may know the earlier size, and speaks up itself if it does not.
      if (usage.size_assumed && !options.for_ledger) before_resizes_.add(part);
      if (!claims.empty() || keeps_sizes(options) || (usage.size_assumed && options.for_ledger))
        cluster.history.usage.push_back(usage);
    }
  }
}

void Cloud::finish(Cluster& cluster, const ReadOptions& options) {
  refuse_tenant_usage(cluster);
  tell_projects_apart();
  Doubts doubts;
  // A listing has only the present flavor and host, so a ledger that is filled day by day keeps the earlier ones.
  const Interval stated = options.for_ledger ? options.stated_period.value_or(Interval()) : Interval();
  const Interval period = (saw_saved_list_ ? stated : asked_.extent()).clip({.end = options.now});
  for (const auto& [id, copies] : servers_) {
    bool in_doubt = false;
    const Server server = merge(copies, in_doubt);
    const bool counts = has_devices(server);
    const bool has_events = events_.contains(id);
    if (!counts && !has_events && !keeps_sizes(options)) continue;
    Timeline timeline = timeline_of(server, has_events ? events_.at(id) : std::vector<Event>());
    // A live source asks for the events after the list, so they know better.
    timeline.return_unknown = timeline.return_unknown && saw_saved_list_;
    const bool resized = !timeline.resizes.empty() && timeline.resizes.back() > period.start;
    if (!counts && !resized && !keeps_sizes(options)) continue;
    const Holding holding = holding_of(server, timeline);
    if (names_.contains(server.project)) cluster.history.project_ids[holding.project] = Symbol(server.project);
    const std::size_t records = cluster.history.usage.size();
    if (!period.empty()) add_usage(holding, timeline, period, options, cluster);
    if (options.for_ledger && has_events && (counts || resized) && cluster.history.usage.size() > records)
      cluster.whereabouts.push_back(whereabouts_of(server, timeline, period));
    if (resized && !options.for_ledger) doubts.add_resized(holding.id);
    if (!counts) continue;
    doubts.weigh(server, timeline, has_events, in_doubt);
    if (server.holds()) {
      cluster.snapshot.holdings.push_back(holding);
      report_expiry(holding, "gpuacct:expires", server.unreadable_expiry, cluster.snapshot.findings);
    }
    if (holding.state == Holding::State::waiting) cluster.snapshot.waiting.push_back(holding);
  }
  add_present(cluster);
  add_coverage(cluster, period);
  cluster.history.coverage = cluster.history.coverage.without(before_resizes_);
  doubts.report(cluster);
  tell_namesakes_apart(cluster.snapshot.holdings);
}

}  // namespace gpuacct::openstack
