#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "gpuacct/model/node.h"
#include "gpuacct/model/reading.h"
#include "gpuacct/model/usage.h"
#include "gpuacct/model/witness.h"

namespace gpuacct {

/// What outputs say about the past, before any of it is weighed against another output.
///
/// A record does not repeat the time of the observation that made it, so that what has not changed is the same record
/// in the next. An interval that ends in the distant future lasts until the observation.

/// What the end of a run means. These numbers are stored.
enum class Ending : std::uint8_t {
  known,    ///< The platform says that it ended then.
  open,     ///< It had not ended, and the platform may yet give it any end.
  clipped,  ///< The record stops there, and says nothing of what came after.
};

constexpr Seconds quarter_hour = 15 * minute;

/// What is reported of a run beside what it held.
struct RunFacts {
  static constexpr std::int32_t no_wait = INT32_MIN;
  static constexpr std::int8_t no_zone = INT8_MIN;
  /// The states of a machine without GPUs whose events are missing. They are stored.
  static constexpr std::string_view needs_events = "needs events";  ///< It counts, but may have paused.
  static constexpr std::string_view needs_end = "needs end";        ///< It does not count, but may have lasted a while.

  Symbol qos;
  Symbol state;                   ///< In the platform's words.
  std::int32_t waited = no_wait;  ///< The seconds from its submission to its start.
  Ending ending = Ending::known;
  /// If its start carried no zone: the offset from UTC that it was read with, in quarters of an hour.
  std::int8_t zone_offset = no_zone;
  bool may_be_an_hour_later = false;  ///< All of it is in the hour that repeats, and the first reading was taken.
  bool succeeded = false;             ///< It ran to its end, so it is not started again.

  friend bool operator==(const RunFacts&, const RunFacts&) = default;
};

struct Run {
  Usage usage;
  RunFacts facts;
};

/// Runs in columns. There can be many millions, so their facts are packed, and `usage` becomes history without being
/// copied.
class RunList {
 public:
  RunList() = default;
  /// All with the same facts.
  RunList(std::vector<Usage> all, const RunFacts& facts);

  std::vector<Usage> usage;  ///< Its records may be changed, but only the list adds or removes any.

  [[nodiscard]] std::size_t size() const { return usage.size(); }
  [[nodiscard]] bool empty() const { return usage.empty(); }
  [[nodiscard]] RunFacts facts(std::size_t index) const {
    RunFacts facts = kinds_[kind_[index]];
    facts.waited = waited_[index];
    return facts;
  }
  Run operator[](std::size_t index) const { return {usage[index], facts(index)}; }

  /// Equal for runs whose facts differ only in their wait.
  [[nodiscard]] std::size_t kind(std::size_t index) const { return kind_[index]; }

  void push_back(const Run& run);
  void reserve(std::size_t count);
  /// Leaves `other` empty.
  void take(RunList& other);
  void erase(std::size_t index);
  /// Leaves the list empty.
  std::vector<Usage> release();

 private:
  std::uint16_t kind_of(RunFacts facts);

  std::vector<std::int32_t> waited_;
  std::vector<std::uint16_t> kind_;
  std::vector<RunFacts> kinds_;  ///< The distinct facts, apart from the wait.
};

/// How a node came to be described.
enum class NodeOrigin : std::uint8_t {
  samples,
  snapshot,
  configuration,          ///< It holds until the next.
  partial_configuration,  ///< Likewise, but a node without pools may still have GPUs.
  portions,               ///< No description: a holder chose its part of a card there.
};

struct NodeReport {
  Symbol node;
  NodeOrigin origin = NodeOrigin::samples;
  /// Nothing for the time that the observation covers; for a snapshot or a configuration, the instant it was made.
  std::optional<Interval> when;
  std::vector<Pool> pools;
};

/// A virtual machine as one listing had it. Its size and host hold only between the changes around that moment.
struct MachineState {
  Symbol uid;
  Symbol name;
  Symbol node;                        ///< Empty if the listing has none.
  const Request* request = nullptr;   ///< Null if it is not known.
  std::optional<Instant> last_event;  ///< Nothing if its events were not listed.
  std::optional<Interval> when;       ///< When it was so, if that is not when it was observed.
};

/// An event after which a machine may have another host, and perhaps another size.
struct MachineChange {
  /// These numbers are stored.
  enum class Kind : std::uint8_t {
    move,
    resize,
    revert,  ///< It gets back the size and the host that it had before its last change.
  };
  Symbol uid;
  Instant at;
  Kind kind = Kind::move;
};

/// The name of a project that the platform knows by an id. Runs then have the id as their project.
struct ProjectName {
  Symbol id;
  Symbol name;
  /// When it got the name, if that is known; the distant past for a name that it has had at some unknown time.
  std::optional<Instant> since;
};

struct Records {
  RunList runs;
  std::vector<LabelSpan> labels;
  std::vector<NodeReport> nodes;
  std::vector<MachineState> machines;
  std::vector<MachineChange> changes;
  std::vector<ProjectName> projects;
  std::vector<Reading> readings;
  std::vector<Peak> peaks;
  std::vector<Witness> witnesses;
};

}  // namespace gpuacct
