#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gpuacct/base/interval.h"
#include "gpuacct/billing/money.h"
#include "gpuacct/model/platform.h"
#include "gpuacct/model/product.h"

namespace gpuacct {

struct Gpu;

enum class Rounding : std::uint8_t {
  none,             ///< A line's hours keep four decimals.
  up,               ///< A line's hours go up to a whole hour.
  up_per_workload,  ///< A workload's elapsed hours go up, before they are multiplied by its units.
};

/// The price of an hour of a GPU, of a slice (with `profile`), of a service unit (with `cpus` or `memory`), or of the
/// scheduler's own weight of a job.
struct Rate {
  std::string origin;  ///< `rates.yaml:14`.
  Symbol item;
  Price price;

  /// The size of one unit. With no GPUs in it, it prices work that has none.
  std::int64_t gpus = 1;
  std::optional<Fraction> cpus;
  std::optional<Fraction> memory;
  bool per_billing = false;   ///< The unit is Slurm's `billing` weight.
  bool additive = false;      ///< It has no GPUs, and also prices the CPUs of work that has some.
  bool for_any_work = false;  ///< With GPUs or without.
  /// In place of the site's.
  std::optional<Rounding> rounding;
  std::optional<std::vector<Symbol>> waive;

  /// What it applies to; whatever is empty applies to all.
  Symbol project_class;
  Symbol qos;
  std::optional<Product> product;
  Symbol profile;
  Symbol partition;
  Symbol cluster;
  std::optional<Platform> platform;
  Interval when;

  /// True for a plain price of a card, which is not limited to some projects or jobs.
  [[nodiscard]] bool is_list_price() const { return project_class.empty() && qos.empty() && !per_billing; }
};

/// Something to price.
struct Goods {
  Symbol cluster;
  Platform platform = Platform::kubernetes;
  Symbol partition;
  bool is_gpu = true;
  std::optional<Product> product;
  Symbol profile;
  bool size_known = true;  ///< If false, only a rate that names the profile applies.
  Symbol project_class;
  Symbol qos;
  bool is_accounted = false;  ///< It is a record of history, and not a card or a holder, which have no `billing`.

  /// `gpu` is null for work without one.
  static Goods of(Symbol cluster, Platform platform, Symbol partition, const Gpu* gpu);
  friend auto operator<=>(const Goods&, const Goods&) = default;
};

struct Quote {
  const Rate* rate = nullptr;  ///< Null if nothing prices it.
  /// A rate with another price that might have applied, had the product been known more exactly.
  const Rate* rival = nullptr;
  /// A rate that might have applied, had the partition been known.
  const Rate* of_partition = nullptr;
  /// A rate that might have applied, had the QOS been known.
  const Rate* of_qos = nullptr;
  /// No rate applies to these goods, but one could to a job: a rate per billing, or for some class or QOS.
  bool has_rate_for_jobs = false;
  /// The time in which the same goods get the same quote.
  Interval holds;
};

class RateTable {
 public:
  RateTable() = default;
  /// Refuses two rates for the very same things at one time.
  explicit RateTable(std::vector<Rate> rates);

  [[nodiscard]] const std::vector<Rate>& rates() const { return rates_; }
  /// The most specific rate: by class, QOS, profile, partition, cluster, platform, then the parts of the product
  /// stated. A tie is an Error.
  [[nodiscard]] Quote quote(const Goods& goods, Instant at) const;
  /// True if some rate has no GPUs in its unit, and is for that cluster.
  [[nodiscard]] bool prices_cpus(Symbol cluster, Platform platform) const;

 private:
  std::vector<Rate> rates_;
  std::map<Symbol, std::vector<std::size_t>> by_family_;  ///< Rates for any product are under the empty name.
};

}  // namespace gpuacct
