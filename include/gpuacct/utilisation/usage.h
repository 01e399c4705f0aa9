#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "gpuacct/billing/terms.h"
#include "gpuacct/model/cluster.h"
#include "gpuacct/products/filter.h"
#include "gpuacct/products/identify.h"

namespace gpuacct {

/// Which parts of the key tell totals apart.
struct UsageGrouping {
  bool day = false;
  bool cluster = false;
  bool platform = false;
  bool project = false;
  bool user = false;
  bool workload = false;
  bool partition = false;
  bool node = false;
  bool product = false;
  bool model = false;
  bool profile = false;
};

/// The parts that the grouping leaves out are empty.
struct UsageKey {
  const Cluster* cluster = nullptr;
  std::optional<Platform> platform;
  Symbol day;
  Symbol project;
  Symbol user;
  std::string_view workload;
  Symbol partition;
  Symbol node;
  Symbol product;
  Symbol model;
  Symbol profile;

  friend bool operator==(const UsageKey&, const UsageKey&) = default;
};

struct UsageTotal {
  UsageKey key;
  ProductSource source = ProductSource::reported;
  std::optional<Fraction> gpu_seconds = Fraction();
  Fraction unit_seconds;
};

/// The time for which GPUs were held in the period, outages included, in no order. Shards, MPS and units of unknown
/// size always keep totals of their own, because their hours do not add up with those of GPUs. The result points into
/// `clusters`.
std::vector<UsageTotal> add_up_usage(std::span<const Cluster> clusters, Interval period, const Terms& terms,
                                     const UsageGrouping& grouping, Filter& filter, Notes& notes, unsigned threads = 0);

}  // namespace gpuacct
