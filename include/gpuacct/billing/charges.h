#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "gpuacct/billing/terms.h"
#include "gpuacct/model/cluster.h"
#include "gpuacct/products/filter.h"
#include "gpuacct/products/identify.h"
#include "gpuacct/products/resolver.h"

namespace gpuacct {

/// The resource whose ratio was the largest, and so set a workload's units.
enum class Driver : std::uint8_t { gpu, cpu, memory, billing };

/// What a usage record lacks that its rate needs.
enum class Lack : std::uint8_t { nothing, billing, machine_size, outcome };

struct Units {
  Fraction count;
  Driver driver = Driver::gpu;
};

/// The part of a workload's CPUs and memory that goes with one of its products: by cards, or else by units.
Fraction weight_of(const Share& share, std::span<const Share> all);

/// The units of `rate` that a workload takes. `share` is null for work without a GPU.
Units units_for(const Rate& rate, const Share* share, const Fraction& cpus, const Fraction& memory);

/// One workload's use of one product over an interval in which nothing that bears on its price changed.
struct Charge {
  const Usage* usage = nullptr;
  Interval when;
  Seconds outage = 0;            ///< The part of `when` that is not billed.
  const Share* share = nullptr;  ///< Null for work without a GPU. It lasts only as long as the visit.
  std::size_t part = 0;          ///< Which of the shares that the workload holds at once.
  Quote quote;
  Units units;  ///< Without a rate: cards, or the scheduler's units where cards are unknown.
  Relief relief;
  Payer payer;                     ///< The first, if there are several.
  const Stakes* stakes = nullptr;  ///< Null for one payer.
  Symbol split;                    ///< The workload's value of the label that the invoice is split by.
  Interval terms_hold;             ///< The time in which this rate and these entries of the projects table apply.
  Rounding rounding = Rounding::none;
  Lack lacks = Lack::nothing;

  [[nodiscard]] Seconds billed() const { return when.length() - outage; }
  /// True for work without a GPU that costs nothing, and is visited only because its record may lack the size.
  [[nodiscard]] bool is_only_a_doubt() const { return units.count.is_zero(); }
};

/// Works out what records of one cluster are charged for, and gives each charge to `on_charge`.
class Charges {
 public:
  Charges(const Cluster& cluster, const Terms& terms, std::function<void(const Charge&)> on_charge);
  Charges(const Charges&) = delete;
  Charges& operator=(const Charges&) = delete;
  ~Charges();

  void visit(const Usage& usage, Interval period, Filter& filter);

 private:
  class Pricer;
  const Terms& terms_;
  Resolver resolver_;
  std::unique_ptr<Pricer> pricer_;
};

/// Visits all that a cluster's history is charged for in the period. Work that has no GPU and no rate is left out.
void each_charge(const Cluster& cluster, Interval period, const Terms& terms, Filter& filter,
                 const std::function<void(const Charge&)>& visit);

}  // namespace gpuacct
