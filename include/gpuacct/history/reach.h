#pragma once

#include <set>
#include <vector>

#include "gpuacct/history/reconcile.h"

namespace gpuacct {

/// How far in time one record bears on another. It lets a ledger read a month without reading the years around it.

/// The records of runs, labels and readings that `reconcile` needs to be right about some time. It needs all of those
/// of nodes and machines.
struct Reach {
  IntervalSet asked;
  IntervalSet time;        ///< Those that touch this,
  Instant snapshots_from;  ///< but runs without an end only from the snapshots that were taken since then.
};
Reach reach_of(const Observations& observations, const IntervalSet& time, const Rules& rules);

/// A run that reaches out of that time may have been corrected by one that lies outside it. So these are needed as
/// well: the runs that touch `time`, of the observations after `after`, or of all if that is null.
struct Overhang {
  const Observation* after = nullptr;
  IntervalSet time;
};
std::vector<Overhang> overhangs(const Observations& read_so_far, const Reach& reach);

/// The time whose history may change when observations come or go, beside that of their records' own intervals.
IntervalSet time_affected(std::span<const Observation* const> changed, const Observations& others, const Rules& rules);

/// The time in which the usage or the labels of the two differ.
IntervalSet time_of_differences(const Past& one, const Past& other);

/// True if anything else that bears on the price of `period` differs: the `hosts` that were used in it, the names of
/// projects, what is in doubt, or time that `before` covers and `after` does not.
bool differ_around(const Past& before, const Past& after, Interval period, const std::string& hosts);

/// A hostlist of the nodes that the cluster's usage in `period` names, or `*` if any node may bear on it.
std::string hosts_used(std::span<const Cluster> clusters, Interval period);

}  // namespace gpuacct
