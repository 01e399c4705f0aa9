#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpuacct/base/interval.h"
#include "gpuacct/model/labels.h"
#include "gpuacct/model/unit.h"

namespace gpuacct {

/// How many of one vendor's cards something other than the capacity says that a node has.
struct CardCount {
  Symbol witness;             ///< Who says so, in a few words: `label nvidia.com/gpu.count`, `instance type`.
  Fraction number;            ///< Below 1 for a machine that has a part of a card.
  bool of_one_model = false;  ///< It leaves out the cards of any other model.
  bool of_parts = false;      ///< It counts slices or virtual GPUs, not cards.

  friend auto operator<=>(const CardCount&, const CardCount&) = default;
};

/// The units of one kind that a node offers.
struct Pool {
  Unit unit;
  std::optional<std::int64_t> capacity;  ///< Units advertised.
  std::int64_t usable = 0;               ///< Those of them that are healthy.
  std::optional<std::int64_t> cards;     ///< Cards that the node says it has, for this pool and those of its product.
  std::optional<std::int64_t> devices;   ///< Cards or slices behind this pool, if stated apart from the capacity.
  std::optional<std::int64_t> touched;   ///< Devices of which some part is held, where parts are handed out.
  std::int64_t card_memory_mib = 0;      ///< Stated where holders choose a Portion; else 0.
  std::optional<std::int64_t> used;      ///< Units that the node itself says are held, whoever holds them.

  /// Only its capacity says that its cards are shared, and nothing says how.
  bool sharing_inferred = false;
  /// The platform goes on advertising a resource after its cards have gone to another, and this node has several.
  bool may_be_stale = false;
  std::int64_t memory_mib = 0;    ///< Of one device, as a label gives it; else 0.
  std::vector<CardCount> counts;  ///< All that were seen, for this pool and those of its vendor.

  friend auto operator<=>(const Pool&, const Pool&) = default;
};

/// What a node has left for a new job beside GPUs. A figure that the input does not give is nothing.
struct Room {
  std::optional<Fraction> cpus;
  std::optional<Fraction> memory;  ///< Bytes.
  bool is_full = false;            ///< No job could start, however many GPUs are free.

  friend bool operator==(const Room&, const Room&) = default;
};

struct Node {
  Symbol name;
  std::string uid;        ///< The same in no other cluster; empty if the platform has nothing of the kind.
  Symbol state;           ///< In the platform's words.
  bool available = true;  ///< A new job could start here.
  std::string reason;     ///< Why it is not available.
  Symbol machine;
  std::vector<Symbol> partitions;
  std::vector<Pool> pools;
  /// What is held here. Nothing if the input does not say, which is not the same as nothing being held.
  std::optional<std::vector<Claim>> held;
  bool states_its_use = false;  ///< `held` is the node's own word, and not the sum of its holders.
  /// The node shows signs of GPUs, whatever its pools say.
  bool shows_gpus = false;
  /// The platform need not advertise every card, so only the hostname table can count those outside `pools`.
  bool may_have_more = false;
  /// A holder came or went here at about the time of the listing, so a list of holders may not agree with `held`.
  bool in_flux = false;
  /// When the description was true, if it is of a kind that changes. One without a time stands for all history.
  std::optional<Instant> seen;
  std::string inspect;  ///< The command with which to begin looking into a fault of its GPUs; may be empty.
  Room room;
  LabelSet labels;
  std::vector<Symbol> taints;  ///< What keeps off the jobs that do not ask to be let in.
  /// Another scheduler hands out its cards, and they are counted in that one's cluster. It still describes them.
  bool is_lent = false;

  friend bool operator==(const Node&, const Node&) = default;
};

/// What a node offered during an interval of the past.
struct NodeSpan {
  Symbol node;
  Interval when;
  std::vector<Pool> pools;

  friend bool operator==(const NodeSpan&, const NodeSpan&) = default;
};

}  // namespace gpuacct
