#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "gpuacct/base/compact_text.h"
#include "gpuacct/base/interval.h"
#include "gpuacct/model/unit.h"

namespace gpuacct {

/// What a virtual machine has beside its GPUs. It is kept apart, since it does not size a GPU's service unit.
struct VmSize {
  Symbol type;      ///< Its flavor or machine type.
  Fraction cpus;    ///< 0 if the input does not say.
  Fraction memory;  ///< Bytes, likewise.

  friend auto operator<=>(const VmSize&, const VmSize&) = default;
};

/// What a scheduler says of a job that bears on its price. Each is empty if the input does not say.
struct Treatment {
  Symbol qos;  ///< In lower case.
  /// The state in which it was broken off, in the platform's words; or `unbroken`, also while it runs.
  Symbol outcome;

  static constexpr std::string_view unbroken = "-";
  friend auto operator<=>(const Treatment&, const Treatment&) = default;
};

/// The size of a workload, over all of its nodes.
struct Request {
  Fraction cpus;
  Fraction memory;  ///< Bytes.
  std::vector<Claim> claims;
  std::optional<Fraction> billing;  ///< The weight that the scheduler itself gives all of that.
  VmSize vm;
  Treatment treatment;  ///< Only history has it. It is here because that costs a record nothing.

  friend auto operator<=>(const Request&, const Request&) = default;
};

/// The one stored copy of a request, which lasts as long as the process. Millions of records share a few sizes,
/// and equal requests get equal pointers.
const Request* intern(Request request);

/// A workload holding the same things on the same nodes throughout an interval. There can be many millions.
struct Usage {
  Interval when;
  CompactText workload;  ///< With the project, it names one workload in its cluster.
  Symbol project;
  Symbol user;
  Symbol partition;
  Symbol nodes;  ///< A hostlist; empty if the input does not say.
  const Request* request = nullptr;
  /// Set where names can repeat or change, as a virtual machine's do. Then it alone tells which workload this is.
  Symbol uid;
  bool stopped : 1 = false;      ///< It was switched off, and kept its GPUs.
  std::uint32_t batch : 31 = 0;  ///< The ledger's batch that last reported it; 0 without a ledger.

  void set_batch(std::int64_t id) { batch = static_cast<std::uint32_t>(id) & 0x7fffffffU; }
  /// All but its time and its batch, in an order that is good only for grouping.
  [[nodiscard]] auto holding() const {
    return std::tuple(workload, project.id(), uid.id(), user.id(), partition.id(), nodes.id(), request, bool{stopped});
  }
};

/// The labels that a workload had, as lines of `key=value` with the keys as Prometheus spells them.
struct LabelSpan {
  Symbol project;
  std::string workload;
  Interval when;
  Symbol labels;
};

/// With the spans joined that say the same of one workload and touch.
std::vector<LabelSpan> joined(std::vector<LabelSpan> labels);

}  // namespace gpuacct
