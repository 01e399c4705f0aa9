#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "gpuacct/base/interval.h"
#include "gpuacct/model/unit.h"

namespace gpuacct {

/// The size of a workload, over all of its nodes.
struct Request {
  Fraction cpus;
  Fraction memory;  ///< Bytes.
  std::vector<Claim> claims;

  friend auto operator<=>(const Request&, const Request&) = default;
};

/// The one stored copy of a request, which lasts as long as the process. Millions of records share a few sizes,
/// and equal requests get equal pointers.
const Request* intern(Request request);

/// A workload holding the same things on the same nodes throughout an interval.
struct Usage {
  Interval when;
  std::string workload;  ///< With the project, it names one workload in its cluster.
  Symbol project;
  Symbol user;
  Symbol partition;
  Symbol nodes;  ///< A hostlist; empty if the input does not say.
  const Request* request = nullptr;
  /// Set where names can repeat or change, as a virtual machine's do. Then it alone tells which workload this is.
  Symbol uid;
  bool stopped = false;  ///< It was switched off, and kept its GPUs.
};

/// One run of a workload: its project, its name and its start.
using RunId = std::tuple<Symbol, std::string, Instant>;

/// The labels that a workload had, as lines of `key=value` with the keys as Prometheus spells them.
struct LabelSpan {
  Symbol project;
  std::string workload;
  Interval when;
  Symbol labels;
};

/// Makes records of one workload that overlap count once. Where they differ, the one that started later holds.
/// The result does not depend on the order of the records.
void unite(std::vector<Usage>& records);

}  // namespace gpuacct
