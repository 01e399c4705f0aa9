#pragma once

#include <map>
#include <span>
#include <string_view>
#include <vector>

#include <set>
#include <unordered_map>
#include "metrics.h"

/// Signs that pods held more than their requests are counted for.
namespace gpuacct::prometheus {

/// Without place or time.
Witness unread(std::string_view subject, std::string_view source, std::string_view advice);

/// Witnesses, each with all the time in which it was seen in one project on one node.
class Sightings {
 public:
  void add(Witness what, Symbol project, Symbol node, const IntervalSet& time);
  /// As an output of their own, if there are any.
  void add_to(Batch& batch, Instant now) const;

 private:
  std::map<Witness, IntervalSet> times_;
};

/// A request without a node is that of a waiting pod, unless something shows that the pod ran. `namesakes` are all the
/// spans of the pod's name.
void check_waiting(const RequestSpan& span, std::span<const RequestSpan> namesakes, const Metrics& metrics,
                   const IntervalSet& counted, Sightings& sightings);

/// Adds the hints that the requests do not account for.
void check_hints(const Metrics& metrics, Sightings& sightings);

/// Where a node's labels show GPUs that no known resource offers, any device that pods hold there may be those.
/// `requested` has the nodes on which known ones were held.
void check_other_devices(const Metrics& metrics, const std::unordered_map<Symbol, std::set<Unit>>& requested,
                         Sightings& sightings);

/// Requests for the memory of cards, on a node that offers so little of it that its unit cannot be MiB.
void check_memory_units(const Metrics& metrics, Sightings& sightings);

}  // namespace gpuacct::prometheus
