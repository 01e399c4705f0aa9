#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpuacct/model/node.h"
#include "gpuacct/model/witness.h"

namespace gpuacct::slurm {

/// What any of Slurm's outputs says about a node. A field that the output lacks is unset, which differs from empty.
struct NodeText {
  std::string_view name;
  std::string state;  ///< `IDLE+DRAIN`, or sinfo's `drained*`.
  std::string_view gres;
  std::optional<std::string_view> gres_used;
  std::string_view tres;
  std::optional<std::string_view> tres_used;
  std::string partitions;
  std::string_view reason;
  std::string features;
  std::string_view comment;
  /// The CPUs and memory that jobs may use, and those in use. Memory is in MiB.
  std::optional<std::int64_t> cpus;
  std::optional<std::int64_t> cpus_used;
  std::optional<std::int64_t> memory;
  std::optional<std::int64_t> memory_used;
};

struct NodeRecord {
  Node node;
  /// How exactly the output gives the GPUs in use. Of two copies with the same date, the more exact is kept.
  int detail = 0;
  std::optional<Instant> updated;
  std::optional<bool> gpus_tracked;      ///< Whether accounting records its GPUs.
  std::vector<Symbol> untracked_shares;  ///< Shards or MPS that it offers and accounting does not record.
  std::vector<Witness> strangers;
  std::optional<Witness> carrier;  ///< The pod that the node runs in.
  bool is_live = false;
  bool shares_estimated = false;  ///< A GPU with any shard or MPS in use counts as wholly allocated.
  bool notional = false;          ///< A future or powered-off cloud node, whose GPUs may not exist.
};

/// The node's memory without the part that is set aside for the system.
inline std::optional<std::int64_t> usable_memory(std::optional<std::int64_t> all,
                                                 std::optional<std::int64_t> set_aside) {
  return all > 0 && set_aside > 0 ? *all - *set_aside : all;
}

NodeRecord make_node(const NodeText& text);

/// True for a word that sinfo prints as a state.
bool is_state(std::string_view word);

}  // namespace gpuacct::slurm
