#pragma once

#include <set>
#include <vector>

#include "gpuacct/history/reconcile.h"

namespace gpuacct {

/// Says which records can affect a given time, so that a ledger can read a month without reading the years around it.

/// Which runs, labels and readings `reconcile` needs to get the time `asked` right. It always needs all the records of
/// nodes and machines.
struct Reach {
  IntervalSet asked;
  IntervalSet time;        ///< The records that touch this time are needed.
  Instant snapshots_from;  ///< Runs without an end are needed only from snapshots taken since this instant.
};
Reach reach_of(const Observations& observations, const IntervalSet& time, const Rules& rules);

/// A run that extends beyond the Reach may have been corrected by a run outside it. So the runs that touch `time` are
/// needed too, from the observations later than `after`, or from all observations if `after` is null.
struct Overhang {
  const Observation* after = nullptr;
  IntervalSet time;
};
std::vector<Overhang> overhangs(const Observations& read_so_far, const Reach& reach);

/// The time whose history may change when the observations in `changed` are added or retracted, in addition to the
/// intervals of their own records.
IntervalSet time_affected(std::span<const Observation* const> changed, const Observations& others, const Rules& rules);

/// The time in which the usage or the labels of the two differ.
IntervalSet time_of_differences(const Past& one, const Past& other);

/// True if the two differ in anything besides usage and labels that affects the price of `period`: the nodes in
/// `hosts`, the names of projects, the doubts, or time that `before` covers and `after` does not.
bool differ_around(const Past& before, const Past& after, Interval period, const std::string& hosts);

/// A hostlist of the nodes that the usage in `period` names, or `*` if any node may affect its price.
std::string hosts_used(std::span<const Cluster> clusters, Interval period);

}  // namespace gpuacct
