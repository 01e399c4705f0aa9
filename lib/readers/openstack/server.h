#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpuacct/input/json.h"
#include "gpuacct/model/holding.h"
#include "gpuacct/model/usage.h"

namespace gpuacct::openstack {

/// What the listings say about one server. No single listing has every field; a field that none gives is empty.
struct Server {
  std::string id;
  std::string name;
  std::string status;
  std::string project;  ///< Its id.
  std::string user;
  std::string flavor_id;
  std::string flavor_name;
  /// The devices in the server's own copy of the extra specs, which later edits of the flavor do not change.
  std::optional<std::vector<Claim>> claims;
  VmSize size;                      ///< Set if the listing includes the flavor's details.
  std::optional<std::string> host;  ///< Empty if it is on none; nothing if the listing has no such column.
  std::string hypervisor;
  std::optional<Instant> created;
  std::optional<Instant> updated;
  std::optional<Instant> launched;  ///< An unshelve, a rebuild and a resize each set it anew.
  /// When it was destroyed. After a soft delete, no event gives that time.
  std::optional<Instant> terminated;
  bool has_task = false;  ///< Nova is doing something to it.
  bool keep = false;
  std::optional<Instant> expires;
  std::string unreadable_expiry;

  /// A row of `server list`, the output of `server show`, or an item of `GET /servers/detail`.
  static Server read(Value object);

  [[nodiscard]] const std::string& label() const { return name.empty() ? id : name; }
  /// Nova cannot reach its cell, and knows little more than its id.
  [[nodiscard]] bool is_partial() const { return status == "UNKNOWN"; }
  /// It has, or is about to have, devices on a host that no listing names.
  [[nodiscard]] bool is_between_hosts() const;
  /// True if the server holds its devices. Nova frees them only when it is deleted or offloaded, or never reached a
  /// host.
  [[nodiscard]] bool holds() const;
  /// It failed to be built, or is still waiting for a host.
  [[nodiscard]] bool is_unplaced() const;
  /// It was unshelved, rebuilt or resized, as its last launch is long after its creation.
  [[nodiscard]] bool was_relaunched() const;
  /// It is switched off.
  [[nodiscard]] bool is_stopped() const;
  /// It is frozen, with its memory kept.
  [[nodiscard]] bool is_paused() const { return status == "PAUSED" || status == "SUSPENDED"; }
  [[nodiscard]] Stop stop() const;

  friend auto operator<=>(const Server&, const Server&) = default;
};

/// The CPUs and the memory of a flavor.
VmSize size_in(Value flavor, std::string_view name);

/// One server from all the listings of it. The newest decides, and the others fill in what it leaves out.
/// `in_doubt` is set if they differ on its status and do not tell which is the newest.
Server merge(std::vector<Server> copies, bool& in_doubt);

}  // namespace gpuacct::openstack
