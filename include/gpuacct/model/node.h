#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpuacct/base/interval.h"
#include "gpuacct/model/labels.h"
#include "gpuacct/model/unit.h"

namespace gpuacct {

/// A count of one vendor's cards on a node, from some source other than the node's capacity.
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
  /// The cards that the node reports for all pools of this product together.
  std::optional<std::int64_t> cards;
  std::optional<std::int64_t> devices;  ///< Cards or slices behind this pool, if stated apart from the capacity.
  /// How many devices are at least partly held, where parts of devices are handed out.
  std::optional<std::int64_t> touched;
  std::int64_t card_memory_mib = 0;  ///< A card's memory, where holders choose a Portion; else 0.
  std::optional<std::int64_t> used;  ///< Units that the node itself says are held, whoever holds them.

  /// Only the capacity suggests that the cards are shared, and nothing says how.
  bool sharing_inferred = false;
  /// The pool may have no cards left. The node has several resources, and the platform goes on advertising one after
  /// its cards have moved to another.
  bool may_be_stale = false;
  std::int64_t memory_mib = 0;  ///< Of one device, as a label gives it; else 0.
  /// All counts that were seen, for this pool and the others of its vendor.
  std::vector<CardCount> counts;

  friend auto operator<=>(const Pool&, const Pool&) = default;
};

/// The CPUs and memory that a node has left for a new job. A figure that the input does not give is unset.
struct Room {
  std::optional<Fraction> cpus;
  std::optional<Fraction> memory;  ///< Bytes.
  bool is_full = false;            ///< No job could start, however many GPUs are free.

  friend bool operator==(const Room&, const Room&) = default;
};

struct Node {
  Symbol name;
  std::string uid;        ///< Unique across clusters; empty if the platform has no such id.
  Symbol state;           ///< In the platform's words.
  bool available = true;  ///< A new job could start here.
  std::string reason;     ///< Why it is not available.
  Symbol machine;
  std::vector<Symbol> partitions;
  std::vector<Pool> pools;
  /// What is held on the node. Unset if the input does not say; an empty list means that nothing is held.
  std::optional<std::vector<Claim>> held;
  bool states_its_use = false;  ///< `held` comes from the node itself, not from adding up its holders.
  /// The node shows signs of GPUs, whatever its pools say.
  bool shows_gpus = false;
  /// The platform need not advertise every card, so only the hostname table can count those outside `pools`.
  bool may_have_more = false;
  /// A holder came or went here at about the time of the listing, so a list of holders may not agree with `held`.
  bool in_flux = false;
  /// When this description was true, if it is of a kind that changes. A description without a time applies to all
  /// history.
  std::optional<Instant> seen;
  /// A command that shows more about the node's GPUs, for troubleshooting; may be empty.
  std::string inspect;
  Room room;
  LabelSet labels;
  std::vector<Symbol> taints;  ///< Taints that keep off any job that does not tolerate them.
  /// Another scheduler hands out this node's cards, and they are counted in that scheduler's cluster. The pools here
  /// still describe them.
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
