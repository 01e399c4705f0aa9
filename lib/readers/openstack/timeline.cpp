#include "timeline.h"

#include <algorithm>
#include <cstdint>
#include <span>

#include "gpuacct/base/error.h"
#include "gpuacct/base/text.h"
#include "gpuacct/base/time.h"

namespace gpuacct::openstack {
namespace {

enum class Phase : std::uint8_t { absent, running, stopped };

class Player {
 public:
  explicit Player(Timeline& timeline) : stretches_(timeline.stretches) {}

  [[nodiscard]] Phase phase() const { return phase_; }
  void enter(Phase phase, Instant at) {
    if (phase == phase_) return;
    if (phase_ != Phase::absent) stretches_.back().when.end = at;
    if (phase != Phase::absent) stretches_.push_back({{.start = at}, phase == Phase::stopped});
    phase_ = phase;
  }

 private:
  std::vector<Timeline::Stretch>& stretches_;
  Phase phase_ = Phase::absent;
};

/// Nova offloads at once by default, and then writes no event for it.
bool stays_on_host(const Server& server, std::span<const Event> later) {
  for (const Event& event : later) {
    if (event.action == "shelveOffload") return true;
    if (event.action == "unshelve") return event.started_in_place;
  }
  return server.status == "SHELVED";
}

/// A soft-deleted server keeps its devices until it is restored, or deleted for good.
bool is_soft_delete(const Server& server, std::span<const Event> later) {
  return server.status == "SOFT_DELETED" || std::ranges::any_of(later, [](const Event& event) {
           return event.action == "restore" || event.action == "delete";
         });
}

Phase after_event(Phase phase, const Server& server, std::string_view action, std::span<const Event> later) {
  if (action == "create" || action == "start" || action == "unshelve" || action == "restore") return Phase::running;
  if (phase == Phase::absent || action == "shelveOffload") return Phase::absent;
  if (action == "reboot") return Phase::running;
  if (action == "stop") return Phase::stopped;
  if (action == "shelve") return stays_on_host(server, later) ? Phase::stopped : Phase::absent;
  if (action == "delete") return is_soft_delete(server, later) ? Phase::stopped : Phase::absent;
  return phase;
}

std::optional<MachineChange::Kind> change_in(std::string_view action) {
  if (action == "resize") return MachineChange::Kind::resize;
  if (action == "revertResize") return MachineChange::Kind::revert;
  const bool moves = action == "migrate" || action == "live-migration" || action == "evacuate" || action == "unshelve";
  return moves ? std::optional(MachineChange::Kind::move) : std::nullopt;
}

/// A build that fails gives its devices back, unless the server stays on its host.
bool was_never_placed(const Server& server, const std::vector<Event>& events) {
  const auto shows_life = [](const Event& e) { return !e.failed && e.action != "create" && e.action != "delete"; };
  if (std::ranges::any_of(events, shows_life)) return false;
  const bool failed = std::ranges::any_of(events, [](const Event& e) { return e.failed && e.action == "create"; });
  return server.is_unplaced() || (failed && server.host.value_or("").empty());
}

/// Adds the events that Nova's timers would have written, where something else gives their time.
void add_timed_events(const Server& server, std::vector<Event>& events) {
  // It takes Nova a moment to destroy a server in any case.
  constexpr Seconds time_to_destroy = 5 * minute;
  std::vector<Event> timed;
  std::optional<Instant> deleted;
  for (const Event& event : events) {
    if (event.offloaded) timed.push_back({.at = *event.offloaded, .action = "shelveOffload"});
    if (event.action == "delete" && !event.failed) deleted = event.at;
  }
  if (deleted && server.terminated > *deleted + time_to_destroy)
    timed.push_back({.at = server.terminated.value_or(*deleted), .action = "delete"});
  events.insert(events.end(), timed.begin(), timed.end());
  std::ranges::stable_sort(events, {}, &Event::at);
}

/// Makes the end of the timeline agree with the server's status, where events are missing.
void settle(const Server& server, Instant last_event, Player& player, Timeline& timeline) {
  const auto changed = server.terminated ? server.terminated : server.updated;
  // Events that were fetched after the list are newer than its status.
  if (changed && *changed < last_event && server.status != "DELETED") return;
  if (player.phase() == Phase::absent) {
    timeline.return_unknown = server.holds() && !timeline.stretches.empty();
  } else if (!server.holds()) {
    timeline.end_unknown = !changed;
    player.enter(Phase::absent, std::max(last_event, changed.value_or(last_event)));
  } else if (server.is_stopped() && changed) {
    player.enter(Phase::stopped, *changed);
  }
}

}  // namespace

Event Event::read(Value object) {
  const bool is_row = object["Action"].exists();
  const std::string stamp = object[is_row ? "Start Time" : "start_time"].scalar();
  Event event{.at = within("its start time", [&] { return parse_instant(stamp); }),
              .stamp = stamp,
              .action = object[is_row ? "Action" : "action"].scalar(),
              .failed = !object[is_row ? "Message" : "message"].scalar().empty()};
  const std::vector<Value> steps = object["events"].is_array() ? object["events"].items() : std::vector<Value>();
  const auto step = [&](std::string_view name) {
    const auto found = std::ranges::find_if(
        steps, [&](Value each) { return each["event"].text() == name && each["result"].text() != "Error"; });
    return found == steps.end() ? Value() : *found;
  };
  // A server that boots from a volume is offloaded in place of being shelved.
  const bool was_asked_for =
      event.action == "shelveOffload" || (event.action == "shelve" && !step("compute_shelve_instance").exists());
  if (const Value offload = step("compute_shelve_offload_instance"); offload.exists() && !was_asked_for)
    event.offloaded = within("its offload", [&] { return parse_instant(offload["start_time"].scalar()); });
  event.started_in_place = event.action == "unshelve" && step("compute_start_instance").exists();
  return event;
}

std::optional<Instant> Timeline::held_since() const {
  if (stretches.empty() || stretches.back().when.end != distant_future) return std::nullopt;
  auto first = stretches.end() - 1;
  while (first != stretches.begin() && first[-1].when.end == first->when.start) --first;
  return start_unknown && first == stretches.begin() ? std::nullopt : std::optional(first->when.start);
}

std::optional<Instant> Timeline::stopped_since() const {
  const bool lasts = !stretches.empty() && stretches.back().stopped && stretches.back().when.end == distant_future;
  return lasts ? std::optional(stretches.back().when.start) : std::nullopt;
}

Timeline timeline_of(const Server& server, std::vector<Event> events) {
  Timeline timeline;
  // Of two copies of an event, the one listed without --long cannot show that it failed.
  std::ranges::sort(events, std::greater());
  const auto copies = std::ranges::unique(events, [](const Event& left, const Event& right) {
    return left.stamp == right.stamp && left.action == right.action;
  });
  events.erase(copies.begin(), copies.end());
  std::ranges::reverse(events);
  if (!events.empty()) timeline.last_event = events.back().at;
  if (was_never_placed(server, events)) return timeline;
  add_timed_events(server, events);
  std::erase_if(events, [](const Event& event) { return event.failed && event.action != "create"; });

  Player player(timeline);
  if (std::ranges::count(events, "create", &Event::action) == 0) {
    timeline.start_unknown = !server.created;
    if (!events.empty()) {
      player.enter(Phase::running, std::min(events.front().at, server.created.value_or(distant_future)));
    } else if (server.created) {
      player.enter(Phase::running, *server.created);
    }
  }
  for (auto event = events.begin(); event != events.end(); ++event) {
    player.enter(after_event(player.phase(), server, event->action, {event + 1, events.end()}), event->at);
    if (event->action == "pause" || event->action == "suspend") timeline.paused = event->at;
    if (const auto kind = change_in(event->action)) timeline.changes.push_back({Symbol(server.id), event->at, *kind});
  }
  settle(server, events.empty() ? server.created.value_or(distant_past) : events.back().at, player, timeline);
  return timeline;
}

}  // namespace gpuacct::openstack
