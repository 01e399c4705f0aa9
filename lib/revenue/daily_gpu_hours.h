#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "gpuacct/billing/charges.h"
#include "gpuacct/revenue/revenue.h"
#include "node_parts.h"

namespace gpuacct {

/// The time of one cluster's cards, by product and day: what there was, and what became of it.
class DailyGpuHours {
 public:
  using Card = std::optional<Product>;

  DailyGpuHours(const Cluster& cluster, Interval period, Instant now, const Terms& terms, Filter& filter);

  /// Returns the product under which the charge is counted. It must be one for a GPU.
  Card add(const Charge& charge);
  /// How much of such a charge is counted: the part that is on the nodes asked for, if that is known.
  std::optional<Fraction> part_of(const Charge& charge) { return parts_.of(charge); }
  /// Also says where the capacity came from, and where it is missing.
  [[nodiscard]] std::vector<Occupancy> finish(Notes& notes) const;
  /// The length of the time that is counted.
  [[nodiscard]] Seconds length() const;

 private:
  /// Card-seconds.
  struct Entry {
    std::optional<Fraction> owned = Fraction();
    Fraction unavailable;
    std::optional<Fraction> sold = Fraction();
    std::optional<Fraction> not_billable = Fraction();
    std::set<CapacitySource> sources;
  };

  template <typename Visit>
  void each_day(const Card& card, Interval when, const Visit& visit);
  /// A public cloud's cards are there for as long as they are held, so none is ever unsold.
  [[nodiscard]] bool is_rented() const { return traits_of(cluster_.platform).is_rented; }
  void add_capacity(Interval period, Filter& filter);
  void add_unbilled(Interval period, Filter& filter);
  Card account_for(const Card& card);
  bool is_counted(Symbol nodes);

  const Cluster& cluster_;
  const Terms& terms_;
  Downtime downtime_;
  NodeParts parts_;
  std::vector<Interval> days_;
  std::map<Card, std::vector<Entry>> entries_;  ///< One for each day.
  std::set<Card> owned_;
  std::set<Symbol> counted_nodes_;
  std::map<CapacitySource, std::set<std::string>> nodes_by_source_;
  std::unordered_map<Symbol, bool> counted_lists_;
  std::set<std::string> uncounted_;
};

}  // namespace gpuacct
