#pragma once

#include <optional>
#include <set>
#include <span>
#include <vector>

#include "gpuacct/billing/invoice.h"
#include "gpuacct/products/filter.h"
#include "gpuacct/revenue/capacity.h"

/// What was sold, set against what was owned.
namespace gpuacct {

/// GPU-hours. Where all are known, owned = sold + unsold + unavailable + not_billable.
struct OwnedHours {
  std::optional<Fraction> owned = Fraction();
  std::optional<Fraction> sold = Fraction();
  std::optional<Fraction> unsold = Fraction();
  std::optional<Fraction> unavailable = Fraction();   ///< In an outage, not offered, or stranded by a MIG layout.
  std::optional<Fraction> not_billable = Fraction();  ///< Held by projects that do not pay.
  std::optional<Fraction> unsold_value = Fraction();  ///< Money: the unsold hours at the rate for a whole card.

  OwnedHours& operator+=(const OwnedHours& other);
};

/// One product of one cluster through one day, or through the part of it that has history.
struct Occupancy {
  const Cluster* cluster = nullptr;
  std::optional<Product> product;
  Interval when;
  OwnedHours hours;
  std::set<CapacitySource> sources;
};

/// By cluster, product and time. A day is cut where a rate changes. Time after `now`, or without history, is left
/// out: nobody knows whether it was sold. The result points into `clusters`.
std::vector<Occupancy> occupancy_of(std::span<const Cluster> clusters, Interval period, Instant now, const Terms& terms,
                                    Filter& filter, Notes& notes);

/// One product of one cluster through the period.
struct Revenue {
  const Cluster* cluster = nullptr;
  std::optional<Product> product;
  OwnedHours hours;
  std::optional<Fraction> cards;  ///< Owned, on average.
  std::set<CapacitySource> sources;
  /// Its part of the invoice's lines for GPUs, after discounts. Nothing if none of what was sold has a price.
  std::optional<Fraction> revenue;
  std::optional<Fraction> unpriced_hours = Fraction();  ///< Sold, and not in the revenue.
};

/// By cluster and product. The rows' revenue adds up to the invoice's GPU total, to the cent. That invoice is
/// worked out anew, unless the period's lines are given as `billed`; the filter must then keep all products and nodes.
std::vector<Revenue> revenue_of(std::span<const Cluster> clusters, Interval period, Instant now, const Terms& terms,
                                Filter& filter, Notes& notes, const std::vector<InvoiceLine>* billed = nullptr);

}  // namespace gpuacct
