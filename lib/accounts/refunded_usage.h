#pragma once

#include <set>
#include <tuple>
#include <vector>

#include "steps.h"

/// Finds the usage that a refund is for, and takes it out of a month.
namespace gpuacct::accounts {

/// A project's month, less what has been refunded.
struct Remaining {
  PricingBasis basis;
  std::vector<std::tuple<const Cluster*, Usage, const OneOff*>> gone;
};

/// What one refund takes out of that month.
struct Removed {
  Interval when = no_time;
  std::set<Symbol> clusters;
  bool is_exact = true;  ///< It is from a scheduler's records, which have all of a job's time even if history has gaps.
};

/// The key of the usage that the line is for or refunds, without its price: a correction can change the price, and a
/// refund's line keeps the one that it was first billed at.
LineKey item_key(const InvoiceLine& line, const Renamed& renamed);
/// A refund names a workload by its name or its uid. The number of a job array, or of a heterogeneous job, names all
/// of its parts.
bool is_refunded_by(const OneOff& refund, const Cluster& cluster, const Usage& usage, const Renamed& renamed);
/// The part of `basis` that is needed to price one project.
PricingBasis basis_of_project(const PricingBasis& basis, Symbol project);
Removed remove(const OneOff& refund, Remaining& from, const Renamed& renamed);

}  // namespace gpuacct::accounts
