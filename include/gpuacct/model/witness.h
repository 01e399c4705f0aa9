#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "gpuacct/base/fraction.h"
#include "gpuacct/base/interval.h"
#include "gpuacct/base/symbol.h"

namespace gpuacct {

/// Something that an input says beside the figures that are counted and billed. A reader only passes it on, and the
/// audit compares it with those figures.
struct Witness {
  enum class Kind : std::uint8_t {
    /// `subject` looks like a GPU, or like a record of one, and was not understood. `amount` is how many, if known.
    unread,
    /// `subject` is an accelerator of another kind, such as a TPU. It is not counted.
    accelerator,
    /// The scheduler's own sum of the seconds for which `project` held GPUs in `when`, in its own units. Each report
    /// also has one without a project, for all of them together. See `model/totals.h`.
    total,
    /// The node `nodes` is the virtual machine with the name or the id `subject`, of the cloud's `project` if one is
    /// named. It has no time of its own.
    machine,
    /// The machine `nodes` was taken out of its cluster, since it is a node of the cluster `source`. No reader gives
    /// this.
    counted_elsewhere,
    /// Like `unread`, for the workloads' labels, which matter only to an invoice that is split by one.
    lost_labels,
    /// There are holders that samples do not show, so only snapshots can bill them. Time without those makes it
    /// `unread`. One from a snapshot has no time of its own.
    unmeasured,
    /// The workload `subject` of `project` runs the node `source` of another scheduler. Without a subject, the node
    /// `nodes` itself is that node. Either cluster may say so.
    runs_node,
    /// The workload `subject` of `project` is also the job `source` of another scheduler; empty if it does not say
    /// which.
    is_job,
  };

  Kind kind = Kind::unread;
  Symbol subject;
  Symbol source;  ///< Where it stands in the input, in a few words: `node capacity`, `sreport`.
  Symbol project;
  Symbol nodes;   ///< A hostlist; empty if it is about no node in particular.
  Interval when;  ///< In a record, an end in the distant future is that of the observation.
  std::optional<Fraction> amount;
  Symbol advice;  ///< What is missing because of it and what to do, if the usual words do not fit.

  /// True if it says how things stand, and not what happened. It is kept with the nodes.
  [[nodiscard]] bool is_standing() const {
    return when == Interval() && (kind == Kind::machine || kind == Kind::unmeasured || kind == Kind::runs_node);
  }
  friend auto operator<=>(const Witness&, const Witness&) = default;
};

std::string to_string(Witness::Kind kind);
Witness::Kind parse_witness_kind(std::string_view name);

/// The ways in which figures are checked, in the order in which an audit shows them.
enum class AuditTest : std::uint8_t { cards, held, capacity, unread, coverage, twice, totals, payer };

std::string to_string(AuditTest test);
AuditTest parse_audit_test(std::string_view name);

}  // namespace gpuacct
