#pragma once

#include <map>
#include <set>
#include <tuple>

#include "gpuacct/readers/reader.h"

namespace gpuacct::gcloud {

/// How much a VM with these GPUs uses of each quota, in its region and in all regions together.
std::vector<Draw> draws_of(const std::vector<Claim>& claims, Symbol zone, bool preemptible);

/// The limits of any number of projects, each once.
class Quotas final : public Draft {
 public:
  static constexpr Platform platform = Platform::gcloud;

  /// A `compute#project` or a `compute#region`.
  void add_compute(Value object);
  /// A Cloud Quotas `QuotaInfo`.
  void add_info(Value object);

  void absorb(Draft& other) override;
  void finish(Cluster& cluster, Batch& batch, const ReadOptions& options) override;

 private:
  using Place = std::pair<Symbol, Symbol>;
  void put(Quota quota);

  std::map<std::tuple<Symbol, Symbol, Symbol>, Quota> limits_;
  /// Project ids by project number, since Cloud Quotas gives only the number.
  std::map<Symbol, Symbol> names_;
  std::set<Place> read_;
  std::set<Place> unknown_;
  std::set<Place> conflicting_;
};

}  // namespace gpuacct::gcloud
