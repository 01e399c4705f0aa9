#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "gpuacct/base/compact_text.h"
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

/// What the end of a record means. These numbers are stored.
enum class Ending : std::uint8_t {
  known,    ///< The platform says that it ended then.
  open,     ///< It had not ended when it was read, and the platform may yet give it any end.
  clipped,  ///< The record stops there, and says nothing of what came after.
};

constexpr std::int8_t no_zone_offset = INT8_MIN;
constexpr Seconds quarter_hour = 15 * minute;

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
  bool stopped = false;  ///< It was switched off, and kept its GPUs.
  Ending ending = Ending::known;
  bool size_assumed = false;  ///< It was resized later, and `request` is what it had after that.
  /// If its start carried no zone: the offset from UTC that it was read with, in quarters of an hour.
  std::int8_t zone_offset = no_zone_offset;
};

/// What one listing tells of the hosts of a machine that can move.
struct Whereabouts {
  Symbol uid;
  Symbol node;                 ///< Empty if the listing has none.
  Interval when;               ///< It was there then, which is after the last of its moves.
  std::vector<Instant> moves;  ///< When it may have got another host.
};

/// The labels that a workload had, as lines of `key=value` with the keys as Prometheus spells them.
struct LabelSpan {
  Symbol project;
  std::string workload;
  Interval when;
  Symbol labels;
};

/// Makes records of one workload that overlap count once. Where they differ, one whose size is not assumed
/// holds, and then the one that started later. The result does not depend on the order of the records.
void unite(std::vector<Usage>& records);

/// What is left of an open record beside the `others` of its workload, in whichever order they were read. From the
/// start of one with a known end they tell what happened: for good, or as far as they go if the last has none.
std::vector<Usage> settle(const Usage& open, std::span<const Usage> others);

}  // namespace gpuacct
