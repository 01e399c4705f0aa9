#pragma once

#include <forward_list>
#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "gpuacct/model/cluster.h"
#include "gpuacct/products/identify.h"

namespace gpuacct {

/// Turns a workload's claims into shares of named cards, at any time, from the nodes' history and the hostname table.
class Resolver {
 public:
  Resolver(const Cluster& cluster, const HostTable& hosts);
  /// For what is held now. Each node's latest description is used, however old it is.
  static Resolver of_present(const Cluster& cluster, const HostTable& hosts);

  /// Claims that turn out to be of one kind are added up. The result lasts until the next call.
  std::span<const Share> resolve(Symbol nodes, std::span<const Claim> claims, Instant at);
  /// The time in which the last result is true.
  [[nodiscard]] Interval last_holds() const { return shares_hold_; }

  /// Calls `visit` for each stretch of a record, within `period`, during which its claims were worth the same.
  void each_stretch(const Usage& usage, Interval period,
                    const std::function<void(Interval, std::span<const Share>)>& visit);

  /// Calls `visit` for each stretch of all time in which the same is known of a node, as it bears on one kind of unit.
  void each_evidence(Symbol node, const Unit& unit, const std::function<void(Interval, const Evidence&)>& visit) const;

 private:
  struct Step {
    Instant from;
    Gpu gpu;
  };
  /// Begins in the distant past.
  using Timeline = std::vector<Step>;
  struct Known {
    std::vector<NodeSpan> spans;     ///< In order.
    const Node* standing = nullptr;  ///< An undated description, which applies at any time.
  };

  const Timeline& timeline(Symbol nodes, const Unit& unit);
  [[nodiscard]] Timeline timeline_of_node(Symbol node, const Unit& unit) const;
  Timeline timeline_of_group(const std::vector<std::string>& nodes, const Unit& unit);
  static Timeline::const_iterator step_at(const Timeline& timeline, Instant at);

  const Cluster& cluster_;
  const HostTable& hosts_;
  std::unordered_map<Symbol, Known> known_;
  /// By hostlist. Each has few units, and a list keeps them where they are.
  std::unordered_map<Symbol, std::forward_list<std::pair<Unit, Timeline>>> timelines_;
  std::vector<Share> shares_;
  Interval shares_hold_;
};

}  // namespace gpuacct
