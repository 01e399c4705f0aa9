#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpuacct/base/interval.h"
#include "gpuacct/model/records.h"
#include "server.h"

namespace gpuacct::openstack {

/// One action on a server.
struct Event {
  Instant at;
  std::string stamp;  ///< As written, with the microseconds that order events within a second.
  std::string action;
  bool failed = false;
  /// When Nova's timer offloaded the server. The timer writes no action of its own, and adds a step to the latest one.
  std::optional<Instant> offloaded;
  bool started_in_place = false;  ///< An unshelve found the server still on its host.

  /// A row of `server event list`, or an item of `GET /servers/ID/os-instance-actions`. Only `server event show` has
  /// the steps.
  static Event read(Value object);

  friend auto operator<=>(const Event&, const Event&) = default;
};

/// When a server held its devices.
struct Timeline {
  struct Stretch {
    Interval when;
    bool stopped = false;
  };

  std::vector<Stretch> stretches;  ///< In order. The last ends in the distant future if it still holds them.
  bool start_unknown = false;      ///< It has neither a creation time nor a `create` event.
  /// It has freed its devices and nothing says when, so they count until its last event.
  bool end_unknown = false;
  std::optional<Instant> paused;       ///< When it was last paused or suspended.
  bool return_unknown = false;         ///< It holds its devices, though its last event freed them.
  std::vector<MachineChange> changes;  ///< In order.
  std::optional<Instant> last_event;   ///< Nothing if it has none.

  /// Since when it has held its devices, and since when it has been stopped, if that is still so.
  [[nodiscard]] std::optional<Instant> held_since() const;
  [[nodiscard]] std::optional<Instant> stopped_since() const;
};

/// Replays the events in order. An event that failed changes nothing.
Timeline timeline_of(const Server& server, std::vector<Event> events);

}  // namespace gpuacct::openstack
