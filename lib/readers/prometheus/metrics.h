#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "gpuacct/readers/reader.h"
#include "kubernetes/labels.h"

namespace gpuacct::prometheus {

/// The kinds of history. Where two cover one instant, the first decides.
enum class Origin : std::uint8_t { collector, scheduler, state_metrics };
constexpr std::size_t origins = 3;

/// One pod, or one container of it, asking for one amount of one resource.
struct RequestSpan {
  Interval when;
  Symbol space;
  Symbol pod;
  Symbol uid;
  Symbol node;
  Symbol container;
  Symbol resource;
  Symbol amount;   ///< As it was printed.
  Symbol product;  ///< The node's product label, if the series carries it.
  Origin origin = Origin::scheduler;
  bool init = false;  ///< It is an init container's.
};

/// A node's labels, or its capacity of one resource.
struct NodeFact {
  Interval when;
  std::shared_ptr<const kubernetes::Labels> labels;
  Symbol resource;
  std::int64_t capacity = 0;
};

/// The time in which each pod was Pending or Running, by namespace, name and uid.
using Phases = std::map<std::tuple<Symbol, Symbol, Symbol>, IntervalSet>;

/// The metrics of one cluster, from any number of files.
class Metrics final : public Draft {
 public:
  static constexpr Platform platform = Platform::kubernetes;

  void absorb(Draft& other) override;
  void finish(Cluster& cluster, Batch& batch, const ReadOptions& options) override;

  std::vector<std::vector<RequestSpan>> requests{1};  ///< A batch for each file, so that absorbing copies nothing.
  std::map<Symbol, std::vector<NodeFact>> nodes;
  std::vector<LabelSpan> labels;
  Phases active;
  IntervalSet phases_covered;
  std::array<IntervalSet, origins> covered;
  RequestParts parts;  ///< What the series of requests were of, or were asked to be.
  /// Set by container requests that still have their metric's name, and so were not joined with the phases.
  bool needs_phases = false;
  bool may_need_phases = false;  ///< By those without it.
};

}  // namespace gpuacct::prometheus
