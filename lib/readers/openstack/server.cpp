#include "server.h"

#include <algorithm>
#include <tuple>

#include "devices.h"
#include "gpuacct/base/error.h"
#include "gpuacct/base/quantity.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/time.h"
#include "gpuacct/readers/marks.h"

namespace gpuacct::openstack {
namespace {

/// The client and the API have different names for one field.
Value first_of(Value object, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    if (object[key].exists()) return object[key];
  }
  return {};
}

/// A null value means that there is none, while an absent key means that it is unknown.
bool has_key(Value object, std::initializer_list<std::string_view> keys) {
  return std::ranges::any_of(object.members(),
                             [&](const auto& member) { return std::ranges::count(keys, member.first) > 0; });
}

std::optional<Instant> time_in(Value value) {
  return value.scalar().empty() ? std::nullopt : std::optional(parse_instant(value.scalar()));
}

void read_flavor(Value object, Server& server) {
  const Value flavor = first_of(object, {"flavor", "Flavor Name", "Flavor"});
  if (flavor.is_object()) {
    server.flavor_name = first_of(flavor, {"original_name", "name"}).scalar();
    if (server.flavor_name.empty()) server.flavor_id = flavor["id"].scalar();
    server.size = size_in(flavor, server.flavor_name);
    if (flavor["extra_specs"].exists()) server.claims = claims_in(flavor["extra_specs"]);
    return;
  }
  server.flavor_id = object["Flavor ID"].scalar();
  // `server show` prints `name (id)`.
  server.flavor_name = object["flavor"].exists() ? before(flavor.text(), " (") : flavor.scalar();
}

/// Nova allows no slash in a key.
void read_metadata(Value metadata, Server& server) {
  const Value keep = metadata["gpuacct:keep"];
  const Marks marks =
      read_marks(keep.exists() ? std::optional(keep.text()) : std::nullopt, metadata["gpuacct:expires"].text());
  server.keep = marks.keep;
  server.expires = marks.expires;
  server.unreadable_expiry = marks.unreadable;
}

template <typename Field>
void fill(Field& field, const Field& other) {
  if (field == Field()) field = other;
}

}  // namespace

VmSize size_in(Value flavor, std::string_view name) {
  const auto amount = [](Value value) { return std::max<std::int64_t>(0, to_integer(value.scalar()).value_or(0)); };
  return {Symbol(name), amount(first_of(flavor, {"VCPUs", "vcpus"})),
          Fraction(amount(first_of(flavor, {"RAM", "ram"}))) * mebibyte};
}

Server Server::read(Value object) {
  Server server{.id = first_of(object, {"ID", "id"}).scalar(), .name = first_of(object, {"Name", "name"}).scalar()};
  if (server.id.empty() || server.id.starts_with('-')) fail("a server has no ID; add -c ID to 'openstack server list'");
  within("server " + quote(server.label()), [&] {
    server.status = upper(first_of(object, {"Status", "status"}).scalar());
    if (server.status.empty()) fail("it has no status; add -c Status to 'openstack server list'");
    server.project = first_of(object, {"Project ID", "tenant_id", "project_id"}).scalar();
    server.user = first_of(object, {"User ID", "user_id"}).scalar();
    read_flavor(object, server);
    const std::initializer_list<std::string_view> host_keys{"Host", "OS-EXT-SRV-ATTR:host"};
    if (has_key(object, host_keys)) server.host = first_of(object, host_keys).scalar();
    server.hypervisor = object["OS-EXT-SRV-ATTR:hypervisor_hostname"].scalar();
    server.created = time_in(first_of(object, {"Created At", "created"}));
    server.updated = time_in(object["updated"]);
    server.launched = time_in(object["OS-SRV-USG:launched_at"]);
    if (server.status == "DELETED") server.terminated = time_in(object["OS-SRV-USG:terminated_at"]);
    server.has_task = !first_of(object, {"Task State", "OS-EXT-STS:task_state"}).scalar().empty();
    read_metadata(first_of(object, {"Properties", "properties", "metadata"}), server);
  });
  return server;
}

bool Server::is_unplaced() const { return (status == "BUILD" || status == "ERROR") && host && host->empty(); }

bool Server::is_between_hosts() const {
  return status == "RESIZE" || status == "VERIFY_RESIZE" || status == "REVERT_RESIZE" || status == "MIGRATING" ||
         status == "REBUILD" || (status == "BUILD" && is_unplaced()) || (status == "SHELVED_OFFLOADED" && has_task);
}

bool Server::was_relaunched() const {
  // A large image or a bare-metal machine can take that long to be built.
  constexpr Seconds longest_build = 2 * hour;
  return created && launched > *created + longest_build;
}

bool Server::holds() const { return status != "DELETED" && status != "SHELVED_OFFLOADED" && !is_unplaced(); }

bool Server::is_stopped() const { return status == "SHUTOFF" || status == "SHELVED" || status == "SOFT_DELETED"; }

Stop Server::stop() const {
  const std::string undo = "openstack server unshelve " + shell_word(id);
  if (status == "SHELVED") {
    return {"openstack server shelve --offload " + shell_word(id), undo, "it is shelved, but still on its host"};
  }
  if (status == "ACTIVE" || status == "SHUTOFF" || is_paused()) {
    return {"openstack server shelve " + shell_word(id), undo,
            "its disks are kept and its memory is lost; unshelving needs a free GPU"};
  }
  return {.caveat = fmt::format("a server that is {} cannot be shelved", status)};
}

Server merge(std::vector<Server> copies, bool& in_doubt) {
  const auto rank = [](const Server& copy) { return std::tuple(copy.status == "DELETED", copy.updated, copy.holds()); };
  std::ranges::sort(copies, [&](const Server& left, const Server& right) {
    return rank(left) != rank(right) ? rank(left) > rank(right) : left > right;
  });
  Server server = copies.front();
  for (const Server& copy : copies) {
    const bool differs = copy.holds() != server.holds() || copy.is_stopped() != server.is_stopped();
    in_doubt = in_doubt || (differs && server.status != "DELETED" && !copy.updated);
    for (const auto field : {&Server::name, &Server::project, &Server::user}) fill(server.*field, copy.*field);
    // A copy from before a resize says nothing of the present flavor.
    if (server.flavor_name.empty() || copy.flavor_name.empty() || server.flavor_name == copy.flavor_name) {
      fill(server.flavor_name, copy.flavor_name);
      fill(server.flavor_id, copy.flavor_id);
      fill(server.claims, copy.claims);
      fill(server.size, copy.size);
    }
    fill(server.host, copy.host);
    if (server.host == copy.host) fill(server.hypervisor, copy.hypervisor);
    fill(server.created, copy.created);
    fill(server.launched, copy.launched);
    fill(server.terminated, copy.terminated);
    fill(server.has_task, copy.has_task);
    fill(server.keep, copy.keep);
    fill(server.expires, copy.expires);
    fill(server.unreadable_expiry, copy.unreadable_expiry);
  }
  return server;
}

}  // namespace gpuacct::openstack
