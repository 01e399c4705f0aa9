#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "gpuacct/base/fraction.h"
#include "gpuacct/base/interval.h"
#include "gpuacct/base/symbol.h"

namespace gpuacct {

/// A fact in an input that is not itself counted or billed, but can confirm or contradict the figures that are. A
/// reader only passes it on, and the audit does the comparing.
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
    /// Some holders are missing from the metric samples, so only snapshots can bill them. For time without snapshots
    /// this becomes `unread`. If it comes from a snapshot, it has no time of its own.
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
  Interval when;  ///< In a stored record, an end in the distant future means "until the observation".
  std::optional<Fraction> amount;
  /// What is missing because of it and what to do, if the usual words do not fit. The ledger stores and compares this
  /// text, `subject` and `source`, so rewording them makes an unchanged record look new.
  Symbol advice;

  /// True if it describes a lasting state and not an event. Such a witness is stored with the nodes.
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
