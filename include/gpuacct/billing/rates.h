#pragma once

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

/// The price of an hour of a GPU, of a slice (with `profile`), or of a service unit (with `cpus` or `memory`).
struct Rate {
  std::string origin;  ///< `rates.yaml:14`.
  Symbol item;
  Price price;

  /// The size of one unit. With no GPUs in it, it prices work that has none.
  std::int64_t gpus = 1;
  std::optional<Fraction> cpus;
  std::optional<Fraction> memory;

  /// What it applies to; whatever is empty applies to all.
  std::optional<Product> product;
  Symbol profile;
  Symbol partition;
  Symbol cluster;
  std::optional<Platform> platform;
  Interval when;
};

/// Something to price.
struct Goods {
  Symbol cluster;
  Platform platform = Platform::kubernetes;
  Symbol partition;
  bool is_gpu = true;
  std::optional<Product> product;
  Symbol profile;
  bool size_known = true;  ///< If not, only a rate for the profile will do.

  /// `gpu` is null for work without one.
  static Goods of(Symbol cluster, Platform platform, Symbol partition, const Gpu* gpu);
  friend auto operator<=>(const Goods&, const Goods&) = default;
};

struct Quote {
  const Rate* rate = nullptr;  ///< Null if nothing prices it.
  /// A rate with another price that might have applied, had the product been known more exactly.
  const Rate* rival = nullptr;
  /// Likewise, had the goods named a partition.
  const Rate* of_partition = nullptr;
  /// The same goods get the same answer throughout.
  Interval holds;
};

class RateTable {
 public:
  RateTable() = default;
  /// Refuses two rates for the very same things at one time.
  explicit RateTable(std::vector<Rate> rates);

  [[nodiscard]] const std::vector<Rate>& rates() const { return rates_; }
  /// The most specific rate: by profile, partition, cluster, platform, then the parts of the product stated.
  /// A tie is an Error.
  [[nodiscard]] Quote quote(const Goods& goods, Instant at) const;

 private:
  std::vector<Rate> rates_;
  std::map<Symbol, std::vector<std::size_t>> by_family_;  ///< Rates for any product are under the empty name.
};

}  // namespace gpuacct
