#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/base/notes.h"
#include "gpuacct/model/history.h"
#include "gpuacct/model/platform.h"
#include "gpuacct/model/snapshot.h"
#include "gpuacct/model/usage.h"

namespace gpuacct {

/// The kinds of fact that an input can give, and that a command can ask about.
enum class Topic : std::uint8_t {
  nodes,
  holdings,
  quotas,
  history,
  readings,
  owners,  ///< The holdings' owners and times, and the workbenches.
  totals,  ///< The scheduler's own sums of the history.
};

/// The code of a note that no input gave this topic: `no-nodes`, `no-quotas`.
std::string_view missing_code(Topic topic);

/// Which topics the inputs gave, and the readers' notes on each. A command shows only the notes of the topics that it
/// uses.
class Topics {
 public:
  /// Records that an input gave this kind of fact, even if it was an empty list.
  void mark(Topic topic) { given_.set(index(topic)); }
  [[nodiscard]] bool has(Topic topic) const { return given_.test(index(topic)); }
  Notes& notes(Topic topic) { return notes_.at(index(topic)); }
  [[nodiscard]] const Notes& notes(Topic topic) const { return notes_.at(index(topic)); }
  /// The command that gives this topic on the cluster's platform, for notes on what is missing. May be empty.
  std::string& command(Topic topic) { return commands_.at(index(topic)); }
  [[nodiscard]] const std::string& command(Topic topic) const { return commands_.at(index(topic)); }
  void add(const Topics& other);

 private:
  static constexpr std::size_t count = 7;
  static std::size_t index(Topic topic) { return static_cast<std::size_t>(topic); }

  std::bitset<count> given_;
  std::array<Notes, count> notes_;
  std::array<std::string, count> commands_;
};

/// All that is known of one cluster, each fact once, in the platform's raw units.
struct Cluster {
  Symbol name;
  Platform platform = Platform::kubernetes;
  Topics topics;

  Snapshot snapshot;
  History history;
};

inline bool has_history(const Cluster& cluster) { return cluster.topics.has(Topic::history); }
inline bool has_readings(const Cluster& cluster) { return cluster.topics.has(Topic::readings); }

}  // namespace gpuacct
