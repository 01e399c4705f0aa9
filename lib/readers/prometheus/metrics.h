#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "gpuacct/readers/reader.h"
#include "kubernetes/labels.h"

namespace gpuacct::prometheus {

/// The kinds of history. Where two cover one instant, the first decides.
enum class Origin : std::uint8_t { collector, scheduler, state_metrics };
constexpr std::size_t origins = 3;

/// What a container is to its pod. A whole pod's request is `main`.
enum class Role : std::uint8_t { main, sidecar, init, init_or_sidecar };

/// One pod, or one container of it, asking for one amount of one resource.
struct RequestSpan {
  Interval when;
  Symbol space;
  Symbol pod;
  Symbol uid;
  Symbol node;  ///< Empty if the pod waits, or the label was lost.
  Symbol container;
  Symbol resource;
  Symbol amount;   ///< As it was printed.
  Symbol product;  ///< The node's product label, if the series carries it.
  Origin origin = Origin::scheduler;
  Role role = Role::main;
  RequestPart part = RequestPart::gpus;
  bool input_lacks_nodes = false;  ///< No request in its input has a node.
};

/// A list for each input, so that absorbing copies nothing.
using RequestsByInput = std::vector<std::vector<RequestSpan>>;

/// A series that is no request, and says that a pod may hold GPUs.
struct Hint {
  Interval when;
  Symbol space;
  Symbol pod;
  Symbol uid;
  Symbol node;
  Symbol subject;  ///< The name of the claim, else that of the metric.
  bool is_claim = false;
};

/// A node's labels, or its capacity of one resource.
struct NodeFact {
  Interval when;
  std::shared_ptr<const kubernetes::Labels> labels;
  Symbol resource;
  std::int64_t capacity = 0;
};

struct PodPhases {
  IntervalSet active;  ///< Pending or Running.
  IntervalSet running;
};

struct Phases {
  std::map<std::tuple<Symbol, Symbol, Symbol>, PodPhases> pods;  ///< By namespace, name and uid.
  IntervalSet claimed;                                           ///< Each reply, from its first sample to its last.
  IntervalSet sampled;
  bool has_every_pod = false;  ///< The query did not leave out the pods that have finished.

  /// Nothing if the pod has no series. An empty uid fits any.
  [[nodiscard]] std::optional<PodPhases> of(Symbol space, Symbol pod, Symbol uid) const;
};

/// The time of one kind of history.
struct OriginTime {
  /// What the inputs are about: a collector file's dates, and a saved reply from its first request to its last.
  IntervalSet claimed;
  std::array<IntervalSet, RequestParts().size()> sampled;  ///< By RequestPart.
};

/// The metrics of one cluster, from any number of files.
class Metrics final : public Draft {
 public:
  static constexpr Platform platform = Platform::kubernetes;

  void absorb(Draft& other) override;
  void finish(Cluster& cluster, Batch& batch, const ReadOptions& options) override;

  using Container = std::tuple<Symbol, Symbol, Symbol>;  ///< Its namespace, pod and name.

  void add_role(const Container& container, Symbol uid, Role role);
  OriginTime& time_of(Origin origin) { return times.at(static_cast<std::size_t>(origin)); }
  [[nodiscard]] const OriginTime& time_of(Origin origin) const { return times.at(static_cast<std::size_t>(origin)); }

  RequestsByInput requests{1};
  std::map<Symbol, std::vector<NodeFact>> nodes;
  std::vector<LabelSpan> labels;
  Phases phases;
  /// Init containers that are known to be sidecars, or not to be, by their pods' uids.
  std::map<Container, std::map<Symbol, Role>> roles;
  std::vector<Hint> hints;
  std::vector<Witness> unread;  ///< Those that need nothing from other inputs.
  std::set<Witness> machines;
  std::array<OriginTime, origins> times;
  IntervalSet alive;  ///< Something other than a request or a phase shows that the monitoring worked.
  Seconds longest_step = 0;
  RequestParts parts;  ///< What the series of requests were of, or were asked to be.
  /// Set by container requests that still have their metric's name, and so were not joined with the phases.
  bool needs_phases = false;
  bool may_need_phases = false;  ///< By those without it, unless they have a phase of their own.
};

}  // namespace gpuacct::prometheus
