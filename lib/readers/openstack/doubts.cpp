#include "doubts.h"

#include <algorithm>
#include <vector>

#include "gpuacct/base/text.h"

namespace gpuacct::openstack {
namespace {

using Kind = Doubts::Kind;
using Level = Notes::Level;

struct Wording {
  Kind kind;
  std::vector<Topic> topics;
  Level level;
  std::string_view code;
  std::string_view what;  ///< The message up to the list of names.
  std::string_view advice;
};

/// The ledger stores the messages of Level::incomplete with a listing, and compares them when it is collected again.
const std::vector<Wording>& wordings() {
  constexpr std::string_view add_project = "add -c 'Project ID' to the columns of 'openstack server list'";
  constexpr std::string_view add_events = "add 'openstack server event list --long ID -f json'";
  constexpr std::string_view add_servers = "add 'openstack server list', also with --deleted";
  // clang-format off
  static const std::vector<Wording> all{
      {Kind::down_cell, {Topic::nodes, Topic::holdings, Topic::history}, Level::incomplete, "cell-down",
       "servers are missing, since Nova cannot reach the cell of", "ask again when it is back"},
      {Kind::only_events, {Topic::history}, Level::incomplete, "events-without-server",
       "there are events of servers that are in no listing, so their hours are missing:", add_servers},
      {Kind::only_usage, {Topic::history}, Level::incomplete, "usage-without-server",
       "the usage report has servers that are in no listing, so their hours are missing:",
       "add 'openstack server list', also with --deleted, or an older one if Nova has archived them"},
      {Kind::only_placement, {Topic::history}, Level::incomplete, "placement-without-server",
       "hours may be missing, since Placement has devices in use and no listing has a server on",
       "add 'openstack compute service list -f json', which has the hosts whose cell answers"},
      {Kind::status, {Topic::holdings, Topic::history}, Level::incomplete, "inputs-differ",
       "two listings differ on the status of", "give only the newest, or collect each with its --now"},
      {Kind::project, {Topic::holdings}, Level::warning, "server-without-project",
       "the listing has no project for", add_project},
      {Kind::project, {Topic::history}, Level::incomplete, "server-without-project",
       "the listing has no project for", add_project},
      {Kind::host, {Topic::nodes}, Level::incomplete, "server-without-host",
       "the listing has no host for", "add -c Host to the columns of 'openstack server list', as an administrator"},
      {Kind::events, {Topic::history}, Level::note, "no-server-events",
       "there are no events for", "the hours count from the creation, as if never shelved"},
      {Kind::relaunch, {Topic::history}, Level::incomplete, "no-server-events",
       "there are no events for the unshelve, rebuild or resize of", add_events},
      {Kind::start, {Topic::history}, Level::incomplete, "no-start-time",
       "hours are missing, since nothing gives the creation time of",
       "add -c 'Created At' to the columns of 'openstack server list'"},
      {Kind::end, {Topic::history}, Level::incomplete, "no-end-time",
       "hours are missing, since nothing says when the GPUs were freed by", add_events},
      {Kind::comeback, {Topic::history}, Level::incomplete, "server-events-outdated",
       "hours are missing, since the events end before the unshelve or restore of",
       "save 'openstack server event list --long ID -f json' again"},
      {Kind::disputed, {Topic::history}, Level::incomplete, "outputs-contradict",
       "two listings differ on the flavor or the host of", "give only the newest, or collect each with its --now"},
  };
  // clang-format on
  return all;
}

}  // namespace

void Doubts::report(Cluster& cluster) const {
  for (const Wording& wording : wordings()) {
    if (!has(wording.kind)) continue;
    std::vector<std::string> names(names_.at(wording.kind).begin(), names_.at(wording.kind).end());
    std::ranges::sort(names, natural_less);
    for (const Topic topic : wording.topics) {
      cluster.topics.notes(topic).add(
          wording.level, {wording.code, cluster.name},
          fmt::format("{}: {} {}; {}", cluster.name.str(), wording.what, abridged(names), wording.advice));
    }
  }
}

}  // namespace gpuacct::openstack
